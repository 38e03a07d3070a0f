// Answers follow the disk, whatever becomes of the cache.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { makeBox } from "../support/box.ts";
import { filesOf, openMap, placesIn, withMap } from "./map.ts";

const CACHE = "../home/.cache/belay/codemap.db";
const namesIn = ({ text }) => text.match(/(?<=def )\w+/g)?.sort();

function inCache(box, work) {
  using database = new Database(box.path(CACHE), { safeIntegers: true });
  return work(database);
}

const cachedCount = (box) => inCache(box, (database) => database.query("SELECT key FROM facts").all().length);

test("edits, new files, renames, deletions and ignore rules all show at the next call", async () => {
  const { box, chat } = await openMap({ "a.py": "def alpha(): pass\n", "lib/b.py": "def beta(): alpha()\n" });
  const after = async (script) => {
    box.sh(script);
    return [...namesIn(await chat.outline()), ...placesIn(await chat.ask("callers", "alpha"))].join(" ");
  };
  expect(await after("")).toBe("alpha beta lib/b.py:1");
  expect(await after("echo 'def gamma(): alpha()' >c.py")).toBe("alpha beta gamma c.py:1 lib/b.py:1");
  expect(await after("mv lib src; rm c.py")).toBe("alpha beta src/b.py:1");
  expect(await after("echo src >.gitignore")).toBe("alpha");
});

test("a change that keeps the size and the time is seen, however soon it follows", async () => {
  const { box, chat } = await openMap({ "a.py": "" });
  for (let round = 10; round < 40; round++) {
    box.sh(`echo 'def name${round}(): pass' >a.py; touch -t 200101010101 a.py`);
    // Only an older file is trusted by its times.
    if (round % 10 === 0) await Bun.sleep(60);
    expect(namesIn(await chat.outline())).toEqual([`name${round}`]);
  }
});

test("the cache holds each content once, outside the workspace, and serves another server", async () => {
  const { box, chat } = await openMap(filesOf(9, (n) => [`m${n}.py`, `def name${n % 3}(): pass\n`]));
  const { text } = await chat.outline();
  expect(cachedCount(box)).toBe(3);
  expect(box.sh("ls -A | grep -v '[.]py$'")).toBe("");
  // Only an answer that came from the cache can show this.
  inCache(box, (database) => {
    const { key, bytes } = database.query("SELECT key, bytes FROM facts").get();
    const forged = Buffer.from(Buffer.from(bytes).toString("latin1").replace("def name", "def seen"), "latin1");
    database.run("UPDATE facts SET bytes = ?, checksum = ? WHERE key = ?", [forged, Bun.hash.crc32(forged), key]);
  });
  const later = await withMap(await box.serve()).outline();
  expect(later.text).toContain("def seen");
  expect(later.text.replaceAll("def seen", "def name")).toBe(text);
});

test.each([
  ["deleted", "rm -r ../home/.cache"],
  ["overwritten", `rm ${CACHE}*; yes | head -c 50000 >${CACHE}`],
  ["cut short", `truncate -s 5000 ${CACHE}`],
  ["emptied in place", `truncate -s 0 ${CACHE}*`],
  ["replaced by a folder", `rm ${CACHE}*; mkdir ${CACHE}`],
  ["impossible to make", "rm -r ../home/.cache; touch ../home/.cache"],
])("a cache that is %s costs no answer, in this server or the next", async (_, script) => {
  const { box, chat } = await openMap({ "a.py": "def alpha(): pass\n" });
  await chat.outline();
  box.sh(`${script}; echo 'def beta(): pass' >b.py`);
  expect(namesIn(await chat.outline())).toEqual(["alpha", "beta"]);
  expect(namesIn(await withMap(await box.serve()).outline())).toEqual(["alpha", "beta"]);
});

test("a row whose bytes are damaged is parsed anew, and a deleted cache fills again", async () => {
  const { box, chat } = await openMap({ "a.py": "def alpha(): pass\n" });
  await chat.outline();
  inCache(box, (database) => database.run("UPDATE facts SET bytes = zeroblob(length(bytes))"));
  expect(namesIn(await withMap(await box.serve()).outline())).toEqual(["alpha"]);
  box.sh("rm -r ../home/.cache; echo 'def beta(): pass' >b.py");
  await chat.outline();
  expect(cachedCount(box)).toBeGreaterThan(0);
});

test("the cache stays within its bound by dropping what was used longest ago", () => {
  const box = makeBox();
  const cache = JSON.stringify(join(import.meta.dir, "../../src/code/map/cache.ts"));
  const script = `
    import { cachedSummary, cacheSummary, flushCache, withCache } from ${cache};
    for (let day = 0; day < 30; day++) await withCache(async () => {
      Date.now = () => Date.UTC(2030, 0, 1 + day);
      for (let n = 0; n < 50; n++) cacheSummary(BigInt(100 * day + n), new Uint8Array(3000));
      cachedSummary(7n);
      flushCache(2 ** 20);
    });
    await withCache(async () => console.log(JSON.stringify([7n, 8n, 2949n].map((key) => Boolean(cachedSummary(key))))));`;
  const { stdout, stderr } = Bun.spawnSync([process.execPath, "-e", script], { env: box.env });
  expect(stdout.toString() + stderr).toBe("[true,false,true]\n");
  expect(cachedCount(box) * 3000).toBeWithin(2 ** 19, 2 ** 20);
});

test("a row counts as read, and the lines around it do not", async () => {
  const { box, chat } = await openMap({ "a.py": "x = 1\n    \ndef alpha(): pass\n" });
  await chat.ask("references", "alpha");
  const stale = await chat.edit({
    file_path: "a.py",
    expected_revision: "none",
    patches: [{ start_line: 3, delete_lines: 1, replacement: "" }],
  });
  const expected_revision = /it is now (\w+)/.exec(stale.text)[1];
  // The refusal showed the whole file, so another thread makes the edits.
  await chat.initialize({ type: "first_call", any_workspace_path: box.ws });
  await chat.ask("references", "alpha");
  const patch = (start_line) =>
    chat.call("EditFiles", {
      dry_run: true,
      files: [
        { file_path: "a.py", expected_revision, patches: [{ start_line, delete_lines: 1, replacement: "y = 2" }] },
      ],
    });
  expect((await patch(3)).isError).toBe(false);
  expect((await patch(1)).text).toContain("not been shown");
});
