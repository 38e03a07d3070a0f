// What undo keeps of the hidden folders in the home folder. The wipes of a whole home folder are among the accidents in test/net.
import { expect, test } from "bun:test";
import { privateFile } from "../http/remote.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { opaque, sql, stateOf, undo } from "./acts.ts";

const keptNames = (box) => sql(box, "SELECT name FROM entries WHERE folder LIKE '/.%' AND kind = 'file' ORDER BY name");

test("a program's own housekeeping is no change, and nor is what the person removed earlier", async () => {
  const box = makeBox();
  const [a, b, old] = ["tool/a", "tool/b", "old/a"].map((name) => box.put(`../home/.config/${name}`, name));
  const chat = await box.open();
  expect((await chat.run(opaque(box, `rm ${a}; echo new >${b}`))).text).not.toMatch(/undo_id/);
  box.sh(`rm ${old}`);
  expect((await chat.run(opaque(box, ":"))).text).not.toMatch(/undo_id/);
});

test("keys are kept however much else there is, and caches, profiles and open databases are not", async () => {
  const box = makeBox();
  box.sh(`cd ${box.home}; mkdir -p .a/{1..30}; touch .a/{1..30}/{1..100}`);
  const unwanted = [
    ".cache/t/no",
    ".config/t/Cache/no",
    ".config/t/no.db",
    ".config/t/no.db-wal",
    ".config/b/Local State",
  ];
  for (const name of [...unwanted, ".config/b/no", ".config/t/yes"]) box.put(`../home/${name}`, name);
  const key = box.put("../home/.password-store/work/mail/a.gpg", "made up");
  const chat = await box.open();
  const done = await chat.run(opaque(box, `rm -r ${box.home}/.password-store/work`));
  expect(keptNames(box).filter((name) => /\D/.test(name))).toEqual(["a.gpg", "yes"]);
  expect(done.text).toMatch(/Not covered by undo: .*only its small files/);
  ok(await undo(chat, done));
  expect(box.get(key)).toBe("made up");
});

test("nothing is copied for a plain command, or where the operator hides files", async () => {
  const box = makeBox();
  box.put("../home/.aws/credentials", "made up");
  ok(await (await box.open()).run("touch a"));
  ok(await (await box.open({}, ["--hide", `${box.home}/.aws`])).run(opaque(box, "touch b")));
  expect(keptNames(box)).toEqual([]);
});

test("the copies are private, and no diff shows a wiped key unasked", async () => {
  const box = makeBox();
  const key = box.put("../home/.gnupg/private-keys-v1.d/a.key", "a key of no known shape\n");
  const chat = await box.open();
  const id = (await chat.run(opaque(box, `rm -r ${box.home}/.gnupg/private-keys-v1.d`))).field("undo_id");
  expect(box.sh(`find ${stateOf(box)} -maxdepth 1 -perm /077`)).toBe("");
  const views = [await box.cli("diff"), await box.cli("undo", id, "--diff")].map(({ stdout }) => stdout);
  for (const text of [...views, (await chat.call("Review")).text]) {
    expect(text).toMatch(/deleted .*a\.key/);
    expect(text).not.toContain("no known shape");
  }
  expect((await box.cli("diff", key)).stdout).toContain("-a key of no known shape");
});

test("a thread that may not read a file cannot read the store that has its copy", async () => {
  const box = makeBox();
  box.put("../home/.aws/credentials", "made up");
  ok(await (await box.open()).run(opaque(box, "touch a")));
  expect(keptNames(box)).toEqual(["credentials"]);
  const store = `${stateOf(box)}/undo.db`;
  const hiding = await box.open({}, ["--hide", `${box.home}/.aws`]);
  privateFile(box, "home/.config/belay/token", "made up");
  for (const chat of [hiding, await box.open({}, ["--mode", "architect"])]) {
    refused(await chat.read(store), /may not be read/);
    const { output } = await chat.run(`head -c 6 ${store}; echo own >$BELAY_TEMP_DIR/own; cat $BELAY_TEMP_DIR/own`);
    expect(output).toMatch(/(Permission denied|not permitted)\nown/);
  }
});
