// The pure cores between a terminal's bytes and a reply.
import { expect, test } from "bun:test";
import { existsSync, truncateSync, utimesSync } from "node:fs";
import * as fc from "fast-check";
import { parsePs } from "../../src/runtime/processes.ts";
import { restoreScript } from "../../src/shell/carry-over.ts";
import { append, createLog, gap, read, release } from "../../src/shell/output/log.ts";
import { render, unfinishedBytes } from "../../src/shell/output/render.ts";
import { createScanner } from "../../src/shell/output/scanner.ts";
import { DEFAULT_SIZE } from "../../src/shell/output/screen.ts";
import { pruneSpills } from "../../src/shell/output/spill.ts";
import { createEmulator, rowsAsText, written } from "../../src/shell/output/xterm.ts";
import { makeBox } from "../support/box.ts";
import { seeded } from "../support/checks.ts";

const NONCE = "k3x9w7p2m4z8";
const mark = (nonce, kind, value, cwd) => `\x1b]7770;${nonce};${kind};${value};${cwd};${nonce}\x07`;

const TEXT = ["a", "word ", "é", "日本", "😀", "\t", "\r\n", "\x1b[31m", "\x1b[0m", "\x1b]0;title\x07"];
const MOVES = ["\r", "\b", "\x1b[K", "\x1b[2K", "\x1b[A", "\x1b[3D", "\x1b[2G"];
const ACTED_ON = ["\x1b[?1049h", "\x1b[?1049l", "\x1b[?1h", "\x1b[6n", "\x1b[c", "\x1b]11;?\x1b\\", "\x1b[?25l"];
const MARKS = [mark(NONCE, "E", 3, "/a;b/é\x07"), mark(NONCE, "P", "", "/"), mark("another", "E", 0, "/")];
const BROKEN = ["\x1b", "\x1b[", "\x1b]7770;", "\x1b[?10", "\x07", "\0"];

const outputOf = (parts) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 60, size: "max" }).map((all) => Buffer.from(all.join("")));
const cuts = fc.array(fc.nat(), { maxLength: 40, size: "max" });

function cutUp(bytes, places) {
  const ends = [...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter(({ length }) => length);
}

/** What the scanner found, with neighbouring text joined. */
function scanned(chunks) {
  const found = [];
  for (const piece of chunks.flatMap(createScanner(NONCE))) {
    const text = piece.bytes?.toString("latin1");
    if (piece.type === "text" && found.at(-1)?.type === "text") found.at(-1).text += text;
    else found.push({ ...piece, bytes: undefined, text });
  }
  return found;
}

const shown = (pieces) => {
  const text = pieces.flatMap((piece) => (piece.type === "text" ? piece.text : [])).join("");
  return render(Buffer.from(text, "latin1").toString(), DEFAULT_SIZE);
};

test("where reads end changes neither the marks nor the rendered text", async () => {
  const output = outputOf([...TEXT, ...MOVES, ...ACTED_ON, ...MARKS, ...BROKEN]);
  const property = fc.asyncProperty(output, cuts, async (printed, places) => {
    const bytes = Buffer.concat([printed, Buffer.from(MARKS[1])]);
    const [whole, cut] = [scanned([bytes]), scanned(cutUp(bytes, places))];
    expect(cut).toEqual(whole);
    expect(whole.at(-1)).toMatchObject({ type: "mark", kind: "P", cwd: "/" });
    expect(await shown(cut)).toBe(await shown(whole));
    expect(await shown(cut)).not.toMatch(/[\x00-\x08\x0b-\x1f]/);
  });
  await fc.assert(property, seeded(300));
});

test("only a mark with the nonce counts, whatever its directory holds", () => {
  const found = scanned([Buffer.from(MARKS.join(""))]);
  expect(found.map(({ type, value, cwd }) => [type, value, cwd])).toEqual([
    ["mark", "3", "/a;b/é\x07"],
    ["mark", "", "/"],
    ["text", undefined, undefined],
  ]);
});

test("polls that end anywhere add up to the text of one", async () => {
  const property = fc.asyncProperty(outputOf(TEXT), cuts, async (bytes, places) => {
    let [arrived, delivered, text] = [0, 0, ""];
    for (const chunk of cutUp(bytes, places)) {
      arrived += chunk.length;
      const end = arrived - unfinishedBytes(bytes.subarray(delivered, arrived));
      text += await render(bytes.toString("utf8", delivered, end), DEFAULT_SIZE);
      delivered = end;
    }
    expect(text).toBe(await render(bytes.toString(), DEFAULT_SIZE));
  });
  await fc.assert(property, seeded());
});

test("the shortcuts give what a terminal that is fed every byte shows", async () => {
  const lines = (text) => text.replace(/ +$/gm, "").replace(/^\n+|\n+$/g, "");
  const parts = [...TEXT.filter((part) => part !== "\t"), ...MOVES];
  const property = fc.asyncProperty(outputOf(parts), async (bytes) => {
    const terminal = await createEmulator(DEFAULT_SIZE, 1000);
    await written(terminal, bytes);
    const expected = rowsAsText(terminal, 0, terminal.buffer.active.length);
    terminal.dispose();
    expect(lines(await render(bytes.toString(), DEFAULT_SIZE))).toBe(lines(expected));
  });
  await fc.assert(property, seeded(150));
});

test("a log gives back every byte outside its gap, and keeps its head and its tail", () => {
  const { dir } = makeBox();
  const kept = 600_000;
  const source = Buffer.from(Uint32Array.from({ length: 500_000 }, (_, index) => index).buffer);
  const property = fc.property(
    fc.array(fc.integer({ min: 1, max: 100_000 }), { maxLength: 20, size: "max" }),
    (sizes) => {
      const log = createLog(dir, kept);
      for (const size of sizes) append(log, source.subarray(log.length, log.length + size));
      const [from, to] = gap(log);
      expect(read(log, 0, from).equals(source.subarray(0, from))).toBe(true);
      expect(read(log, to, log.length).equals(source.subarray(to, log.length))).toBe(true);
      if (to) expect(Math.min(from, log.length - to)).toBeGreaterThanOrEqual(kept / 2);
      release(log);
    },
  );
  fc.assert(property, seeded(60));
});

test("past its limit the temp folder loses Belay's oldest files, and nobody else's", () => {
  const box = makeBox();
  const names = ["mine.txt", "output-aaaa.txt", "output-bbbb.txt", "output-cccc.txt"];
  for (const [age, name] of names.entries()) {
    truncateSync(box.put(name, ""), 100 << 20);
    utimesSync(box.path(name), age + 1, age + 1);
  }
  pruneSpills(box.ws);
  expect(names.map((name) => existsSync(box.path(name)))).toEqual([true, false, true, true]);
});

test("saved variables come back as they were, and nothing else in their file runs", () => {
  const box = makeBox();
  const value = fc.string({ unit: fc.constantFrom(..."a \n\t\"'`$\\(){};!é"), minLength: 1 });
  const bash = (script, env) =>
    Bun.spawnSync(["bash", "-c", script], { cwd: box.ws, env: { ...box.env, ...env } }).stdout;
  const property = fc.property(value, (text) => {
    const saved = bash("unset GONE; export -p", { KEPT: text }).toString("latin1");
    const tampered = `${saved}touch ran\nexport A="$(touch ran)"\nexport B="x"; touch ran\n`;
    box.put("restore", Buffer.from(restoreScript(tampered, ["GONE"]), "latin1"));
    expect(bash('. ./restore; printf %s "$GONE$KEPT"', { GONE: "here" }).toString()).toBe(text);
    expect(box.has("ran")).toBe(false);
  });
  fc.assert(property, seeded(25));
});

test("the process table of macOS is read, and each session is asked of the system", () => {
  const { pid } = process;
  const session = Number(Bun.spawnSync(["python3", "-c", `import os; print(os.getsid(${pid}))`]).stdout);
  const table = `${pid}     0     1     0 Ss   2-03:04:05\n  ${pid}   500   501   501 R+        00:07\n  502   501   501   501 Z+  00:01\n`;
  expect(parsePs(table, 200_000_000)).toEqual([
    {
      pid,
      parent: 0,
      group: 1,
      session,
      foreground: 0,
      running: false,
      stopped: false,
      startedAt: 200_000_000 - 183_845_000,
    },
    {
      pid,
      parent: 500,
      group: 501,
      session,
      foreground: 501,
      running: true,
      stopped: false,
      startedAt: 200_000_000 - 7000,
    },
  ]);
});

test("a cursor that was saved is found again, however much has scrolled", async () => {
  const lines = (format) => Array.from({ length: 2000 }, (_, n) => format(n)).join("");
  const drawn = await render(
    lines((n) => `\n\n\x1b[2A\x1b7working\r\n\x1b8\x1b[Jline ${n}\r\n`),
    DEFAULT_SIZE,
  );
  expect(drawn).toBe(lines((n) => `line ${n}\n`));
});

test("a screen's padding is left out", async () => {
  expect(await render("\x1b[40;1Hlast row    \r\n", DEFAULT_SIZE)).toBe("last row\n");
});
