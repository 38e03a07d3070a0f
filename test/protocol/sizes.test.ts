// Replies fit what each client passes on whole, in bytes and lines as well as tokens.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { budgetOf, fits, limitedTo, roughHead, roughTail, share, spend, take } from "../../src/text/budget.ts";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, seeded } from "../support/checks.ts";

const lineBreaks = (text) => text.split("\n").length - 1;

test("every cut keeps to the bytes and lines of its budget, and takes all that it can", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "é", "語", "🙂"), minLength: 1, size: "medium" });
  let cut = 0;
  const property = fc.asyncProperty(text, fc.nat(150), fc.nat(12), async (whole, bytes, lines) => {
    const budget = limitedTo(budgetOf(10_000), { bytes, lines });
    const within = (part) => Buffer.byteLength(part) <= bytes && lineBreaks(part) <= lines;
    const { head, left } = await take(whole, budget);
    for (const part of [head, roughHead(whole, budget), roughTail(whole, budget)]) {
      expect([within(part), part.isWellFormed()]).toEqual([true, true]);
    }
    expect(await fits(whole, budget)).toBe(within(whole));
    const rest = { bytes: bytes - Buffer.byteLength(head), lines: lines - lineBreaks(head) };
    for (const after of [left, spend(budget, head)]) expect(after).toMatchObject(rest);
    if (head === whole) return;
    cut++;
    expect(within(head + [...whole.slice(head.length)][0])).toBe(false);
  });
  await fc.assert(property, seeded(500));
  expect(cut).toBeGreaterThan(100);
});

test("a share of a budget is a share of each measure", () => {
  const budget = limitedTo(budgetOf(1000), { bytes: 800, lines: 40 });
  expect(share(budget, 0.25)).toEqual({ tokens: 250, characters: 200, bytes: 200, lines: 10 });
  expect(share(budgetOf(1000), 0).bytes).toBe(Infinity);
});

const SOURCES = {
  "short.py": (n) => `def f${n}(): g()`,
  "prose.py": (n) => `def international_information_${n}(the, interaction, of): return g(the, interaction, of)`,
  "japanese.py": (n) => `def ありがとうございます${n}(これは): g("これは日本語の文章です。ありがとうございます。")`,
};

test.each([
  ["codex-mcp-client", { bytes: 11_900 }],
  ["gemini-cli-mcp-client", { characters: 39_900, bytes: 65_000 }],
  ["claude-code", { characters: 50_000 }],
  ["copilot-cli", { bytes: 20_000 }],
  ["opencode", { bytes: 50_000, lines: 2000 }],
  ["Visual Studio Code - Insiders", { bytes: 8192 }],
])("every tool's reply fits %s, without being cut blindly", async (name, limits) => {
  const box = makeBox();
  for (const [file, row] of Object.entries(SOURCES)) box.put(file, numbered(3000, row));
  box.put("tiny.txt", "a\n".repeat(5000));
  box.put("AGENTS.md", "これは日本語の文章です。\n\n\n\n".repeat(3000));
  const files = [...Object.keys(SOURCES), "tiny.txt"];
  const chat = await box.serve([], { name });
  const fitting = ({ text }) => {
    const size = { bytes: Buffer.byteLength(text), characters: text.length, lines: lineBreaks(text) };
    for (const [measure, most] of Object.entries(limits)) expect(size[measure], text.slice(0, 200)).toBeLessThan(most);
    expect(text.match(/.*characters left out; ask for less.*/)?.[0], text.slice(0, 200)).toBeUndefined();
  };
  fitting(ok(await chat.initialize({ any_workspace_path: box.ws, initial_files_to_read: files })));
  fitting(ok(await chat.read(...files)));
  for (const file of files) {
    fitting(ok(await chat.read(file)));
    for (const count of [100, 250, 600, 1990, 3000]) {
      const ran = ok(await chat.run(`head -n ${count} ${file} | tee copy.txt; (exit 3)`));
      fitting(ran);
      expect([ran.field("exit code"), ran.field("undo_id")]).toEqual(["3", expect.any(String)]);
    }
    fitting(refused(await chat.edit({ file_path: file, mode: "replace", content: "" }), /Nothing was changed/));
  }
  for (const path of Object.keys(SOURCES)) {
    fitting(ok(await chat.call("CodeMap", { operation: "outline", path, max_tokens: 20_000 })));
    fitting(ok(await chat.call("CodeMap", { operation: "references", name: "g", path, max_tokens: 20_000 })));
  }
});

test("Codex gets longer replies with a model that it knows, and an unknown client gets the full budget", async () => {
  const box = makeBox();
  box.put("prose.py", numbered(3000, SOURCES["prose.py"]));
  const bytesFor = async (name, model) => {
    const { client } = await box.open({}, [], { name });
    const _meta = { "x-codex-turn-metadata": { model } };
    return (await client.callTool({ name: "ReadFiles", arguments: { file_paths: ["prose.py"] }, _meta })).content[0]
      .text.length;
  };
  expect(await bytesFor("codex-mcp-client", "gpt-5.5")).toBeWithin(25_000, 40_000);
  expect(await bytesFor("codex-mcp-client", "gpt-oss-120b")).toBeWithin(10_000, 12_000);
  expect(await bytesFor("another")).toBeGreaterThan(60_000);
});
