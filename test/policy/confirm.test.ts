import { expect, test } from "bun:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { riskOf } from "../../src/policy/risks.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";

async function risky(scripts, typed = false) {
  const risks = await Promise.all(scripts.map((script) => riskOf(script, typed)));
  return scripts.filter((_, index) => risks[index]);
}

test("what destroys or publishes is told wherever it stands in a script", async () => {
  const scripts = [
    ...[
      "rm -rf a",
      "rm -R a",
      "rm a -f",
      "rm --recursive a",
      "/bin/rm -vr a",
      "\\rm -r a",
      "'rm' 2>/dev/null \"-r\" a",
    ],
    ...["git reset --hard", "git -C a reset HEAD~ --hard", "git clean -fdx", "git push -f", "git push origin +main"],
    ...["git push --force-with-lease", "sudo ls", "dd if=a of=b", "mkfs.ext4 a", "npm publish", "find . -delete"],
    ...[
      "curl -s a | sh",
      "wget -O- a | tee b | env bash -s",
      "curl a | python3",
      "bash <(curl a)",
      'sh -c "$(curl a)"',
    ],
    ...["true && rm -rf $a", "echo $(rm -r a)", "for a in b; do rm -f $a; done", "f() { rm -r a; }", "A=1 rm -r a"],
    ...["ls | xargs -0 rm -rf", "find . -exec rm {} +", "env A=1 timeout 5 rm -r a", "time git reset --hard"],
    ...["bash -lc 'cd a && rm -rf b'", 'eval "rm -rf $a"', "sh <<EOF\nrm -rf a\nEOF", "echo 'unclosed; rm a"],
    ...["echo 'rm -rf a' | bash", "cat <<E | sh\nrm -r a\nE", "watch -n1 'rm -r a'", "uv run rm -r a"],
    ...["pnpm exec rimraf a", "find . -exec /bin/rm {} +", 'sh -c "$(/usr/bin/curl a)"'],
  ];
  expect(await risky(scripts)).toEqual(scripts);
});

test("ordinary commands, and mere mentions, are not", async () => {
  const scripts = [
    ...["ls -rf", "rm a", "rm -- -r", "git reset a", "git push -u origin main", "git clean -n", "git rm --cached -r a"],
    ...["echo 'rm -rf a'", "grep -r sudo .", "git commit -m 'git reset --hard'", "# rm -rf a", "command -v sudo"],
    ...["cat > a.sh <<'EOF'\nrm -rf a\nEOF", "curl a | jq .", "curl a | python3 -m json.tool", "find . -name dd"],
    ...["npm publish --dry-run", "echo $((i + 1)) ${!name}", "bash a.sh; curl a", "xargs grep sudo", "time git add dd"],
    ...["find . -name rm", "python3 - <<'E'\nprint(1)\nE", "npm run dd"],
  ];
  expect(await risky(scripts)).toEqual([]);
});

test("typed text need not be a script", async () => {
  expect(await risky(["print(f(1))", "it's fine", "y", "rm -rf a\r", "if a; then rm -r b"], true)).toEqual([
    "rm -rf a\r",
    "if a; then rm -r b",
  ]);
});

/** A chat whose person gives `answers` in turn. */
async function withPerson(box, flags, answers) {
  const asked = [];
  const answer = ({ params }) => {
    asked.push(params.message);
    const action = answers.shift();
    return action === "accept" ? { action, content: { allow: "once" } } : { action };
  };
  const options = { capabilities: { elicitation: { form: {} } }, handlers: [[ElicitRequestSchema, answer]] };
  return { chat: await box.open({}, flags, options), asked };
}

test("the person sees the exact command, and one yes covers it once", async () => {
  const box = makeBox();
  const { chat, asked } = await withPerson(box, ["--confirm"], ["decline", "cancel", "accept", "decline"]);
  const command = "mkdir -p a\necho ran >> count; rm -r a # \x1b[2K";
  refused(await chat.run(command), /declined.*approval_id/s);
  refused(await chat.run(command), /not answered.*approval_id/s);
  ok(await chat.run(command));
  refused(await chat.run(command), /declined/);
  expect([box.get("count"), asked.length]).toEqual(["ran\n", 4]);
  expect(asked[0]).toEndWith(command.replace("\x1b", "\\u{1b}"));
});

test("writes outside the workspace, typed text and verify_command are held too", async () => {
  const box = makeBox();
  box.put("data/a", "keep");
  const { chat, asked } = await withPerson(box, ["--confirm"], Array(3).fill("decline"));
  ok(await chat.edit({ file_path: "inside", content: "x" }));
  refused(await chat.edit({ file_path: "../outside", content: "x" }), /outside the workspace/);
  const files = [{ file_path: "verified", content: "x" }];
  refused(await chat.call("EditFiles", { files, verify_command: "rm -r data" }), /removal/);
  await chat.run("bash --norc", { wait_for_seconds: 1 });
  refused(await chat.shell({ send_text: "rm -r data" }), /removal/);
  expect([asked.length, box.has("../outside"), box.has("verified"), box.has("data/a")]).toEqual([
    3,
    false,
    false,
    true,
  ]);
});

test("--confirm=all holds every command and edit, and no read", async () => {
  const box = makeBox();
  const chat = await box.open({}, [], { env: { ...box.env, BELAY_CONFIRM: "all" } });
  refused(await chat.run("ls"), /approval_id/);
  const id = refused(await chat.edit({ file_path: "a", content: "x" }), /--confirm=all/).field("approval_id");
  await box.cli("approve", id);
  refused(await chat.edit({ file_path: "a", content: "other" }), /approval_id/);
  ok(await chat.edit({ file_path: "a", content: "x" }));
  ok(await chat.read("a"));
});

test("one approval covers an edit and its verify_command", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--confirm=all"]);
  const edit = () => chat.call("EditFiles", { files: [{ file_path: "a", content: "x" }], verify_command: "cp a b" });
  const { stdout } = await box.cli("approve", refused(await edit(), /approve/).field("approval_id"));
  expect(stdout).toMatch(/ws\/a\n.*cp a b/s);
  ok(await edit());
  expect(box.get("b")).toBe("x");
});

test("without elicitation, belay approve lets the same call through once", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--confirm"]);
  const command = "echo ran >> count; rm -f a";
  const id = refused(await chat.run(command), /belay approve/).field("approval_id");
  expect((await chat.run(command)).field("approval_id")).toBe(id);
  expect((await box.cli("approve")).stdout).toContain(`${command}\n\nTo allow it: belay approve ${id}`);
  for (const start of ["", "env -u BELAY_THREAD_ID "]) {
    expect((await chat.run(`${start}${executable} approve ${id}`)).output).toMatch(/does not work from a Belay shell/);
  }
  refused(await chat.run(command), /belay approve/);
  expect(await box.cli("approve", id)).toMatchObject({ code: 0, stdout: expect.stringContaining(command) });
  refused(await chat.run(`${command} b`), /belay approve/);
  const replies = await Promise.all([chat.run(command), chat.run(command)]);
  expect([replies.filter(({ isError }) => isError).length, box.get("count")]).toEqual([1, "ran\n"]);
  expect(await box.cli("approve", id)).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing waits") });
});
