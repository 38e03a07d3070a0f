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
