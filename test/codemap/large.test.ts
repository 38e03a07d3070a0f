// Folders that are large enough for the workers and the background.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { indexFolder } from "../../src/code/map/folder-index.ts";
import { scopeOf } from "../../src/code/map/scope.ts";
import { definitionsIn } from "../../src/code/map/summary.ts";
import { readWhileListing } from "../../src/code/search/workers.ts";
import { closeResources } from "../../src/runtime/resources.ts";
import { makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";
import { filesOf, openMap, placesIn } from "./map.ts";

test("references and searches in a large folder follow the files that come and go", async () => {
  const { box, chat } = await openMap({
    ...filesOf(1100, (n) => [`p${n % 10}/m${n}.py`, `def f${n}(): pass\n`]),
    "a.py": "def settle(): pass\n",
    "wide.py": Buffer.from("\ufeffsettle()\n", "utf16le"),
    "gone.py": "settle()\n",
    "App.vue": "settle()\n",
  });
  const search = async () => placesIn(ok(await chat.call("Search", { pattern: "settle", glob: "*.py" })));
  const first = await chat.ask("references", "settle");
  expect(placesIn(first)).toEqual(["a.py:1", "gone.py:1", "wide.py:1"]);
  expect(first.field("skipped")).toContain("App.vue");
  expect(await search()).toEqual(placesIn(first));
  rmSync(box.path("gone.py"));
  box.put("p1/new.py", "\nsettle()\n");
  box.put(".gitignore", "wide.py\n");
  expect(placesIn(await chat.ask("references", "settle"))).toEqual(["a.py:1", "p1/new.py:2"]);
  expect(await search()).toEqual(["a.py:1", "p1/new.py:2"]);
});

test("a folder's files are read while it is first listed, each of them once", async () => {
  const all = Array.from({ length: 2500 }, (_, n) => `m${n}.py`);
  const [growing, listing, asked] = [{ root: "/", paths: [] }, Promise.withResolvers(), []];
  async function read({ paths }) {
    asked.push(...paths);
    return paths.map((path) => ({ path }));
  }
  try {
    const found = readWhileListing("first", listing.promise, read, growing);
    growing.paths.push(...all.slice(0, 1500));
    await until("the listed files are read", () => asked.length === 1500);
    listing.resolve({ root: "/", paths: all.slice(1) });
    expect((await found).map(({ path }) => path)).toEqual(all.slice(1));
    expect(asked).toEqual(all);
  } finally {
    closeResources();
  }
});

test("what a call has no time for is parsed in the background, and no outdated summary is shown", async () => {
  const box = makeBox();
  for (let n = 0; n < 100; n++) box.put(`m${n}.py`, `def f${n}(): pass\n`);
  const cacheHome = process.env.XDG_CACHE_HOME;
  process.env.XDG_CACHE_HOME = join(box.dir, "cache");
  /** Its time runs out just before it would parse. */
  async function index() {
    const limit = { deadline: performance.now() + 60_000 };
    const scope = await scopeOf({ root: `${box.ws}/`, allows: () => true }, limit);
    async function priorities(files) {
      limit.deadline = 0;
      return files.map(() => 0);
    }
    return indexFolder(scope, priorities, limit);
  }
  try {
    expect((await index()).pending).toBe(100);
    await until("every file is parsed", async () => (await index()).files.length === 100);
    box.put("m7.py", "def changed(): pass\n");
    expect((await index()).files.map(({ path }) => path)).not.toContain("m7.py");
    await until("that one is parsed again", async () => !(await index()).pending);
    const { summary } = (await index()).files.find(({ path }) => path === "m7.py");
    expect(definitionsIn(summary).map(({ name }) => name)).toEqual(["changed"]);
  } finally {
    closeResources();
    if (cacheHome === undefined) delete process.env.XDG_CACHE_HOME;
    else process.env.XDG_CACHE_HOME = cacheHome;
  }
});
