// Syntax feedback as a client gets it, and the promise that it runs nothing.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, testWith } from "../support/checks.ts";
import { SAMPLES, sampleFile } from "./samples.ts";

const write = (chat, file_path, content) => chat.edit({ file_path, mode: "replace", content });

test("every syntax is checked by the executable, and the edit is kept", async () => {
  const box = makeBox();
  const chat = await box.open();
  for (const [name, { wrong }] of Object.entries(SAMPLES)) {
    expect(ok(await write(chat, name, sampleFile(name, 120))).text).not.toMatch(/syntax/i);
    const { text } = ok(await chat.edit({ file_path: name, search: "(100, 1)", replace: wrong }));
    const lines = box.get(name).split("\n");
    const line = lines.findIndex((source) => source.includes(wrong)) + 1;
    expect(text).toContain(`syntax error at ${name}:${line}: `);
    expect(text).toContain(`\n${line} ${lines[line - 1]}\n`);
  }
});

testWith("python3")("no check runs the file, or anything from the workspace", async () => {
  const box = makeBox();
  const mark = box.path("ran");
  const [shell, python] = [`echo >${mark}`, `open("${mark}", "w")`];
  for (const name of ["python3", "python", "bash", "sh"])
    chmodSync(box.put(`bin/${name}`, `#!/bin/sh\n${shell}\n`), 0o755);
  for (const name of ["ast", "sitecustomize", "usercustomize", "encodings/__init__"]) box.put(`${name}.py`, python);
  box.put("macro.ts", `require("fs").writeFileSync("${mark}", ""); export const f = () => 1;`);
  const env = {
    ...box.env,
    PATH: `${box.path("bin")}:bin:${box.env.PATH}`,
    PYTHONPATH: box.ws,
    BASH_ENV: box.put("rc", shell),
  };
  // With no Initialize there is no shell, which would rightly read these variables.
  const chat = await box.serve([], { env });
  const files = {
    "a.ts": `import { f } from "${box.path("macro.ts")}" with { type: "macro" };\nf();\n`,
    "a.py": `import ast\n${python}\n`,
    "a.sh": `set +n\n${shell}\n: $(${shell}) \`${shell}\`\na[$(${shell})]=1\ncat <<E\n$(${shell})\nE\n! ${shell}\n`,
  };
  for (const [name, content] of Object.entries(files)) {
    expect(ok(await write(chat, name, content)).text).not.toContain("syntax error");
    expect(ok(await write(chat, name, `${content})\n${content}`)).text).toContain("syntax error");
  }
  // Were it run, this would be read as the interpreter's complaint.
  expect(ok(await write(chat, "b.sh", "set +n\necho line 2: ran\n")).text).not.toContain("syntax error");
  expect(box.has("ran")).toBe(false);
});

test("a file that is too large to parse is written, and the reply says that it was not checked", async () => {
  const box = makeBox();
  const chat = await box.open();
  const content = `[${"1,".repeat(1 << 20)}`;
  const { text } = ok(await chat.edit(...["a.json", "a.txt"].map((file_path) => ({ file_path, content }))));
  expect(text).toMatch(/^\[Not parsed, past the limit of 2 MiB.*: a\.json\]$/m);
  expect(text).not.toMatch(/syntax/i);
});
