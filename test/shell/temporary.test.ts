// A command with `writes` runs in a temporary shell, and must behave like any other command of the main shell.
import { expect } from "bun:test";
import { attached } from "../durable/person.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { awaitFile, exitCode, forEachShell, status } from "./shells.ts";

async function open(flags, rc) {
  const box = makeBox();
  for (const shell of rc ? ["bash", "zsh"] : []) box.put(`../home/.${shell}rc`, `${rc}\n`);
  const chat = await box.open({}, flags);
  const apart = (command, args) => chat.run(command, { writes: [box.put("../home/notes.txt", "")], ...args });
  return { box, chat, apart };
}

const DESCRIBE = `printf '%s|' "$plain" "$odd" "\${list[@]}" "$(sh -c 'echo $exported$plain')" "\${gone-unset}" "$(umask)"; greet; hi; pwd`;
const DEFINE = String.raw`plain='a b' odd=$'q\'"\\\n\t\xff$(x) é!' list=(one '' 't w o'); export exported=yes; unset gone
greet() { echo "hello $plain"; }; alias hi='echo hi there'; umask 027; mkdir -p 'sub dir'; cd 'sub dir'; set -C`;

forEachShell("it has the main shell's state", async (flags) => {
  const { chat, apart } = await open(flags, "export gone=from-rc");
  ok(await chat.run(DEFINE));
  const [expected, pid] = [(await chat.run(DESCRIBE)).output, (await chat.run("echo $$")).output];
  expect(expected).toMatch(/^a b\|.*\|one\|\|t w o\|yes\|unset\|0?027\|hello a b\nhi there\n.*sub dir$/s);
  expect((await apart(DESCRIBE)).output).toBe(expected);
  await chat.run("(exit 7)");
  const reply = await apart(`echo $? $(($$ != ${pid})); [[ -o noclobber ]] && echo kept; (exit 9)`);
  expect([reply.output, exitCode(reply)]).toEqual(["7 1\nkept", 9]);
  expect((await chat.run("echo $? $$")).output).toBe(`9 ${pid}`);
  expect((await chat.run(DESCRIBE)).output).toBe(expected);
});

const ENDINGS = { "comes to its end": "true", "calls exit": "exit 4", "fails under set -e": "set -e; false" };
for (const [name, ending] of Object.entries(ENDINGS)) {
  forEachShell(`what it changes lasts when it ${name}`, async (flags) => {
    const [{ chat, apart }, plain] = [await open(flags, "export gone=from-rc"), await open(flags)];
    await plain.chat.run(DEFINE);
    const expected = (await plain.chat.run(DESCRIBE)).output.replace(plain.box.ws, "");
    const pid = (await chat.run("old() { :; }; alias older=:; export plain=x; list=1; echo $$")).output;
    const reply = ok(await apart(`unset plain list; unset -f old; unalias older; ${DEFINE}\n${ending}`));
    expect(reply.field("cwd")).toEndWith("/sub dir");
    expect(reply.text).not.toMatch(/shell ended|replaced/);
    expect((await chat.run(DESCRIBE)).output.replace(/\/.*\/ws/, "")).toBe(expected);
    expect((await chat.run("command -v old older; [[ -o noclobber ]] && echo $$")).output).toBe(pid);
  });
}

forEachShell("it takes input, shows on the screen, queues, and is killed alone", async (flags) => {
  const { box, chat, apart } = await open(flags);
  await chat.run("sleep 7701 & kept=yes");
  expect(status(await apart("printf 'Name? '; read name; echo hello $name"))).toBe("waiting for input");
  refused(await chat.run("true"), /Name\?/);
  expect((await chat.shell({ screen: true })).text).toMatch(/\$ printf.*\nName\?/);
  expect((await chat.shell({ send_text: "Ada\n" })).output).toContain("hello Ada");
  await apart("mkdir in; cd in; export before=kill; echo ready; sleep 7702; after=kill", { wait_for: "^ready$" });
  expect(status(await chat.shell({ kill: true }))).toBe("process exited");
  expect([box.runs("sleep 7701"), box.runs("sleep 7702")]).toEqual([true, false]);
  expect((await chat.run('echo $kept $name $before "[$after]" ${PWD##*/}')).output).toBe("yes Ada kill [] in");
  await apart("echo ready; sleep 7703", { wait_for: "^ready$" });
  // A shell can lose a Ctrl-C that comes while it is starting a program.
  await until("it sleeps", () => box.runs("sleep 7703"));
  expect(exitCode(await chat.shell({ send_specials: ["Ctrl-c"] }))).toBe(130);
  expect((await chat.run("echo $? $kept")).output).toBe("130 yes");
});

forEachShell("a command that replaces or kills its shell costs the main one nothing", async (flags) => {
  const { chat, apart } = await open(flags);
  await chat.run("kept=yes");
  expect(exitCode(await apart("exec sh -c 'exit 6'"))).toBe(6);
  expect(exitCode(await apart("kill -KILL $$"))).toBe(137);
  await apart("trap '' INT URG HUP TERM; echo ready; while :; do :; done", { wait_for: "^ready$" });
  expect(status(await chat.shell({ kill: true }))).toBe("process exited");
  expect((await chat.run("echo $kept")).output).toBe("yes");
});

forEachShell("jobs on both sides keep running and printing, and end with the thread", async (flags) => {
  const { box, chat, apart } = await open(flags);
  const job = (name) => `sh -c '${awaitFile(name)}; echo from ${name}; touch ${name}-done; exec sleep 7711' &`;
  await chat.run(job("main"));
  expect((await apart(`${job("left")} touch main; ${awaitFile("main-done")}; sleep 0.2`)).output).toContain(
    "from main",
  );
  await apart(`${job("exited")} exit`);
  const { output } = await chat.run(
    `touch left exited; ${awaitFile("left-done")}; ${awaitFile("exited-done")}; sleep 0.2`,
  );
  expect(output.match(/from \w+/g).sort()).toEqual(["from exited", "from left"]);
  await chat.close();
  await box.cli("kill", "--all");
  await until("the end of every process", () => !box.processes().length);
});

forEachShell("it outlives its server, a person can join it, and it leaves nothing behind", async (flags) => {
  const { box, chat, apart } = await open(flags, "echo loaded >>~/loads");
  await apart("echo ready; read line; export got=$line", { wait_for: "^ready$" });
  process.kill(chat.pid, "SIGKILL");
  const person = await attached(box);
  await person.sees(/ready/);
  person.type("typed\r");
  const next = await box.serve(flags);
  next.thread = chat.thread;
  await until("its end", async () => status(await next.shell({ status_check: true })) === "process exited");
  expect((await next.run("echo $got; ls -A $BELAY_TEMP_DIR | grep -c state; cat ~/loads")).output).toMatch(
    /^typed\n\d\nloaded$/,
  );
  await until("the end of its shell", () => !box.processes().some(({ command }) => /--norc|--no-rcs/.test(command)));
  await until("the end of its files", async () => !(await next.run("ls -A $BELAY_TEMP_DIR")).output.includes("state"));
});

forEachShell(
  "the prompt's hooks run once for it, in the main shell, and rc settings stay off",
  async (flags, shell) => {
    const hook = shell === "bash" ? "PROMPT_COMMAND='hooks+=x'" : "precmd() { hooks+=x }";
    const { chat, apart } = await open(flags, `${hook}; set -C; alias rm='rm -i'; readonly fixed=1`);
    await chat.run("hooks=");
    expect((await apart("echo 1 >f; echo 2 >f; cat f; rm f; echo $fixed")).output).toBe("2\n1");
    expect((await chat.run("echo $hooks; echo 1 >f; echo 2 >f; rm f")).output).toBe("xx");
  },
);

if (process.platform === "linux") {
  forEachShell("a shell whose sandbox is out of date is replaced once, and nothing is lost", async (flags, shell) => {
    const hook = shell === "bash" ? "PROMPT_COMMAND='hooks+=x'" : "precmd() { hooks+=x }";
    const { box, chat } = await open(flags, hook);
    const old = (await chat.run(`sleep 7721 & ${DEFINE}; echo $$`)).output.split("\n").at(-1);
    const expected = (await chat.run(DESCRIBE)).output;
    box.put("../home/.new-tool/cache", "");
    const reply = await chat.run(`rm '${box.home}/.new-tool/'"$(echo cache)"; hooks=; echo $$`);
    expect([box.has("../home/.new-tool/cache"), reply.output === old]).toEqual([false, false]);
    expect((await chat.run("echo $$ $hooks")).output).toBe(`${reply.output} x`);
    expect([(await chat.run(DESCRIBE)).output, box.runs("sleep 7721")]).toEqual([expected, true]);
  });

  forEachShell(
    "lsof finds what holds a port from inside a script, and its errors and exit code arrive",
    async (flags) => {
      const { box, chat } = await open(flags);
      using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
      box.put("find.sh", `lsof -ti tcp:${server.port}; lsof 'no such file' 2>errors; echo $?\n`);
      expect((await chat.run("sh find.sh")).output).toBe(`${process.pid}\n1`);
      expect(box.get("errors")).toContain("no such file");
      expect((await chat.run("BELAY_THREAD_ID=gone lsof -v 2>&1 | grep -c revision")).output).toMatch(/^[1-9]/);
    },
    "lsof",
  );
}

forEachShell("it never runs without the main shell's variables", async (flags) => {
  const { box, chat, apart } = await open(flags);
  // With this limit the main shell cannot write its state, as on a full disk.
  await chat.run("trap '' XFSZ; ulimit -Sf 0; name=kept");
  const reply = await apart('touch "made-$name"');
  expect([reply.text, exitCode(reply)]).toEqual([expect.stringContaining("could not be handed"), 127]);
  expect(box.sh("ls")).toBe("");
  expect((await chat.run("echo $name")).output).toBe("kept");
});
