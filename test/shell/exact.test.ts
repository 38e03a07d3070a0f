import { expect } from "bun:test";
import { platform } from "node:os";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { exitCode, forEachShell, status } from "./shells.ts";

async function prints(chat, steps) {
  for (const [command, expected] of steps) expect(ok(await chat.run(command)).output, command).toBe(expected);
}

forEachShell("a script runs exactly as given", async (flags) => {
  await prints(await makeBox().open({}, flags), [
    ["printf '%s\\n' 'a\tb' \"stop!now\" '!!'", "a\tb\nstop!now\n!!"],
    [`# note\ncat <<'Z' | wc -l | tr -d ' '\n${numbered(2000)}Z`, "2000"],
    [`v='${"x".repeat(500_000)}'; echo \${#v}`, "500000"],
    ["echo 'größe 日本語 😀'", "größe 日本語 😀"],
    ["alias late='echo aliased'\nlate", "aliased"],
    ["printf '  indented\\n\\nlast'", "  indented\n\nlast"],
    ["test -t 0 && test -t 1 && test -t 2 && echo tty >/dev/tty", "tty"],
    ["tty | grep -c '^/dev/tty$'", "0"],
    ["echo first; return 0; echo second", "first"],
    ["# only a comment", ""],
  ]);
});

forEachShell("output is what a person would see", async (flags) => {
  await prints(await makeBox().open({}, flags), [
    ["printf '\\033[1;31mred\\033[m\\033[K \\033]0;title\\007plain\\n'", "red plain"],
    ["printf '%0700d\\n' 3", "3".padStart(700, "0")],
    ["printf '10%%\\r50%%\\r100%%\\na\\tb\\n'", "100%\na\tb"],
    ["printf 'one\\ntwo\\n\\033[2A\\033[2KONE\\n\\033[2KTWO\\n'", "ONE\nTWO"],
    ["printf 'dos\\r\\nfile\\r\\n'", "dos\nfile"],
    ["printf 'before\\n\\033[?1049hhidden\\033[?1049lafter\\n'", "before\nafter"],
    ["printf '\\033]7770;forged;E;0;/;forged\\007still\\n'", "still"],
  ]);
});

forEachShell("directory, variables, functions, aliases and traps persist", async (flags) => {
  await prints(await makeBox().open({}, flags), [
    ["mkdir 'd e;f' && cd 'd e;f'; typeset v=7; f() { echo f$v; }; alias g=f; trap 'echo caught' USR1", ""],
    ['g; basename "$PWD"; kill -USR1 $$', "f7\nd e;f\ncaught"],
  ]);
});

forEachShell("strict options, redirections and terminal modes last for one call", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await prints(chat, [
    ["set -euo pipefail", ""],
    ['false | true; echo "$? [$UNSET]"; false; echo on', "0 []\non"],
    ["exec >out 2>&1 </dev/null; echo inside", ""],
    ["test -t 0 && echo outside && echo error >&2", "outside\nerror"],
    ["stty raw -echo", ""],
    ["stty -a | grep -cE -- '-(icanon|echo) '", "0"],
  ]);
  expect(box.get("out")).toBe("inside\n");
  expect((await chat.run("set -x; echo traced")).output).toMatch(/^\+.*echo traced\ntraced$/);
  await prints(chat, [["echo quiet", "quiet"]]);
});

forEachShell("an unset variable under set -u stops the script", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  for (const script of [
    "set -u\necho $NOPE\ntouch late",
    "set -o nounset\necho $NOPE\ntouch late",
    "echo ${NOPE:?}\ntouch late",
  ]) {
    const reply = await chat.run(script);
    expect([exitCode(reply) > 0, box.has("late")], reply.text).toEqual([true, false]);
    expect(reply.output).toContain("NOPE");
  }
});

forEachShell("a shell that dies is replaced, with its directory and exported variables", async (flags) => {
  const box = makeBox();
  box.env.INHERITED = "yes";
  const chat = await box.open({}, flags);
  const odd = `a "b" $c \\ 'd'\n\`e\` é\t!`;
  box.put("odd", odd);
  const died = await chat.run('export ODD="$(cat odd)"; unset INHERITED; mkdir d; cd d; exit 9');
  expect([died.output, exitCode(died), died.field("cwd")]).toEqual(["", 9, box.path("d")]);
  expect(died.text).toContain("The shell ended");
  await prints(chat, [['printf "%s" "$ODD" "[$INHERITED]"; basename $PWD', `${odd}[]d`]]);
  for (const death of ["set -e; false; echo unreached", "kill -9 $$", "trap 'echo bye' EXIT; exit 3", "exec false"]) {
    const reply = await chat.run(death);
    expect([exitCode(reply) > 0, reply.text.includes("unreached")], reply.text).toEqual([true, false]);
    await prints(chat, [['printf "%s" "$ODD"', odd]]);
  }
});

forEachShell("a script cannot break the shell for the next", async (flags) => {
  const chat = await makeBox().open({}, flags);
  const scripts = [
    "echo 'open",
    "if true; then",
    "echo a &&",
    "cat <<END\nno end",
    "unalias -a; unset PROMPT_COMMAND precmd_functions; PS1='> '",
    "set -o vi",
    "IFS=:; PATH=/nowhere",
    "printf() { :; }; read() { :; }; cd() { :; }",
    "set -o noclobber",
    "kill -INT $$; sleep 5",
  ];
  for (const script of scripts) {
    expect(status(await chat.run(script)), script).toBe("process exited");
    const next = await chat.run("echo free; (exit 4)");
    expect([next.output, exitCode(next)], script).toEqual(["free", 4]);
  }
});

forEachShell("a deleted directory is named, and one made again is entered", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  expect((await chat.run("mkdir d; cd d; rmdir ../d")).text).toContain("no longer exists");
  box.put("d/again", "");
  await prints(chat, [["ls", "again"]]);
  await chat.run('rm -r "$PWD"; exit');
  const next = await chat.run("echo works");
  expect([next.output, next.field("cwd")]).toEqual(["works", box.ws]);
  expect(next.text).toContain("no longer exists");
});

forEachShell("binary output is named, and does no harm", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  box.put("noise", Buffer.concat(Array.from({ length: 20_000 }, (_, n) => Bun.SHA1.hash(String(n)))));
  const reply = ok(await chat.run("cat noise"));
  expect(reply.text).toContain("binary");
  expect(reply.text).not.toMatch(/[\x00-\x08\x0b-\x1f]/);
  await prints(chat, [["echo fine", "fine"]]);
  refused(await chat.run("echo a\0b"), /NUL/);
});

forEachShell("a thousand commands each get their own output and exit code", async (flags) => {
  const chat = await makeBox().open({}, flags);
  for (let n = 0; n < 1000; n++) {
    const reply = await chat.run(`echo ${n}; return ${n % 7}`);
    expect([reply.output, exitCode(reply)]).toEqual([String(n), n % 7]);
  }
});

forEachShell("an ERR trap fires once", async (flags, shell) => {
  const chat = await makeBox().open({}, flags);
  await chat.run("trap 'echo trapped' ERR");
  expect((await chat.run(shell === "bash" ? "false" : "false; true")).output).toBe("trapped");
});

forEachShell("$? is the last command's exit code, and an empty script succeeds", async (flags) => {
  const chat = await makeBox().open({}, flags);
  await chat.run("(exit 7)");
  expect((await chat.run("echo $?")).output).toBe("7");
  for (const script of ["# nothing", "\n", "x=1", "f() { :; }"]) {
    await chat.run("false");
    expect(exitCode(await chat.run(script)), script).toBe(0);
  }
});

// The file systems of macOS take no such name.
if (platform() === "linux") {
  forEachShell("a directory whose name is not UTF-8 passes to a new shell", async (flags) => {
    const chat = await makeBox().open({}, flags);
    const entered = await chat.run(String.raw`mkdir -p $'caf\xe9/é'; cd $'caf\xe9/é'; touch here`);
    expect(entered.text).not.toContain("no longer exists");
    expect((await chat.run("ls", { is_background: true })).output).toBe("here");
    await chat.run("exit");
    expect((await chat.run("ls")).output).toBe("here");
  });
}

forEachShell("a script's read-only variables are its own affair", async (flags) => {
  await prints(await makeBox().open({}, flags), [
    ["readonly line=1 code=2 last=3 IFS=abcdefghijklmnopqrstuvwxyz0123456789", ""],
    ['echo "$line$code$last"', "123"],
    ["echo again", "again"],
  ]);
});
