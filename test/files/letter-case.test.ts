import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { openIgnoringCase, testIgnoringCase } from "./case-disk.ts";

const writer = { mode_name: "code_writer", allowed_globs: ["**", "!secret/**", "!*.pem"], allowed_commands: "all" };

testIgnoringCase("an exclusion stops every spelling, whether or not the folder exists yet", async () => {
  const box = makeBox();
  box.put("readme", "");
  const chat = await openIgnoringCase(box, writer);
  refused(await chat.edit({ file_path: "SECRET/x", content: "x" }), /may not be changed/);
  box.put("Secret/old", "");
  for (const file_path of ["secret/x", "Secret/x", "SECRET/deep/x", "KEY.PEM"]) {
    refused(await chat.edit({ file_path, content: "x" }), /may not be changed/);
  }
  ok(await chat.edit({ file_path: "SECRETS/x", content: "x" }));
});

test.skipIf(process.platform === "darwin")("where case counts, an exclusion stops only its own spelling", async () => {
  const box = makeBox();
  box.put("secret/x", "");
  ok(await (await box.open(writer)).edit({ file_path: "SECRET/x", content: "x" }));
  expect(box.get("secret/x")).toBe("");
});

testIgnoringCase("all spellings of a name are one file", async () => {
  const box = makeBox();
  box.put("src/a.txt", "one\ntwo\n");
  box.put("src/b.txt", "other\n");
  const chat = await openIgnoringCase(box);
  ok(await chat.read("SRC/a.txt"));
  ok(
    await chat.edit(
      { file_path: "src/A.txt", search: "one", replace: "1" },
      { file_path: "Src/a.TXT", search: "two", replace: "2" },
    ),
  );
  refused(await chat.edit({ file_path: "src/a.txt", to: "src/B.txt" }), /already exists/);
  refused(await chat.edit({ file_path: "src/a.txt", to: "SRC/a.txt" }), /use mv/);
  refused(await chat.edit({ file_path: "new/a", content: "" }, { file_path: "NEW/b", content: "" }), /ignores case/);
  expect(box.sh("find . -type f | sort; cat src/*")).toBe("./src/a.txt\n./src/b.txt\n1\n2\nother\n");
});
testIgnoringCase("a file can be moved to another case of its name, and back by undo", async () => {
  const box = makeBox();
  box.put("ui/button.tsx", "old\n");
  const chat = await openIgnoringCase(box);
  const state = () => box.sh("ls ui; cat ui/*");
  const move = { file_path: "ui/button.tsx", to: "ui/Button.tsx" };
  const edit = (name) => ({ file_path: `ui/${name}.tsx`, search: "old", replace: "new" });
  for (const [entries, text] of [
    [[move], "old"],
    [[move, edit("Button")], "new"],
    [[edit("button"), move], "new"],
  ]) {
    ok(await chat.read("UI/BUTTON.tsx"));
    const undo_id = ok(await chat.edit(...entries)).field("undo_id");
    expect(state()).toBe(`Button.tsx\n${text}\n`);
    ok(await chat.call("EditFiles", { undo_id }));
    expect(state()).toBe("button.tsx\nold\n");
  }
});

testIgnoringCase("undoing a command that changed only the case of a name loses nothing", async () => {
  const box = makeBox();
  box.put("ui/button.tsx", "old\n");
  const chat = await openIgnoringCase(box);
  for (const command of ["mv ui/button.tsx t; mv t ui/Button.tsx", "mv ui t; mv t UI"]) {
    const undo_id = ok(await chat.run(command)).field("undo_id");
    ok(await chat.call("EditFiles", { undo_id }));
    expect(box.sh("find . -type f -print -exec cat {} +")).toBe("./ui/button.tsx\nold\n");
  }
});
