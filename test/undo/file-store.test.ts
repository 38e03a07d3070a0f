import { afterEach, expect, test } from "bun:test";
import * as fs from "node:fs";
import { closeResources } from "../../src/runtime/resources.ts";
import * as store from "../../src/undo/file-store.ts";
import { makeBox } from "../support/box.ts";

const stateHome = process.env.XDG_STATE_HOME;
const elsewhere = [];

afterEach(() => {
  closeResources();
  if (stateHome) process.env.XDG_STATE_HOME = stateHome;
  else delete process.env.XDG_STATE_HOME;
  for (const folder of elsewhere.splice(0)) fs.rmSync(folder, { recursive: true });
});

function setUp(state) {
  const box = makeBox();
  closeResources();
  process.env.XDG_STATE_HOME = state ?? box.home;
  const keep = (name, options) => store.keepFile(box.path(name), fs.lstatSync(box.path(name)), options);
  return { box, keep };
}

for (const link of [true, false]) {
  test(`a removed file comes back with its content and time (link: ${link})`, async () => {
    const { box, keep } = setUp();
    box.sh("seq 400000 >rows; touch -d '2001-02-03 04:05:06.789999' rows; cp -p rows was");
    const key = await keep("rows", { link });
    expect(await keep("rows", { link })).toBe(key);
    box.sh("rm rows");
    await store.restoreFile(key, box.path("back"), { link });
    expect(box.get("back")).toBe(box.get("was"));
    expect(store.looksLike(key, fs.lstatSync(box.path("back")))).toBe(true);
    expect(await store.sameContent(key, box.path("was"))).toBe(true);
    box.sh("sed -i s/399999/399998/ was");
    expect(await store.sameContent(key, box.path("was"))).toBe(false);
  });
}

test("a write in place never passes for the kept content", async () => {
  const { box, keep } = setUp();
  box.sh("echo old >a; echo old >b; touch -d 2001-01-01 a b");
  const [a, b] = [await keep("a", { link: true }), await keep("b", { link: true })];
  const wasLinked = store.sharesFile(a, fs.lstatSync(box.path("a")));
  expect(await keep("b", { link: false })).toBe(b);
  box.sh("echo new >a; echo new >b");
  expect(store.readKept(b).toString()).toBe("old\n");
  expect(store.isIntact(a)).toBe(!wasLinked);
  if (wasLinked) await expect(store.restoreFile(a, box.path("c"), { link: true })).rejects.toThrow(/damaged/);
});

test("a file that was rewritten and given its old time gets a new key", async () => {
  const { box, keep } = setUp();
  box.sh("echo old >a; touch -d 2001-01-01 a");
  const old = await keep("a", { link: false });
  box.sh("mv a b; mv b a");
  expect(await keep("a", { link: false })).toBe(old);
  box.sh("echo new >a; touch -d 2001-01-01 a");
  expect(store.readKept(await keep("a", { link: false })).toString()).toBe("new\n");
  expect(store.readKept(old).toString()).toBe("old\n");
});

test("a file that changed after it was looked at is not kept", async () => {
  const { box } = setUp();
  const stats = fs.lstatSync(box.put("a", "old"));
  box.put("a", "longer");
  await expect(store.keepFile(box.path("a"), stats, { link: true })).rejects.toMatchObject({ code: "ESTALE" });
  expect(fs.readdirSync(store.keptPath(""))).toEqual([]);
});

test("a sweep spares what is alive or new", async () => {
  setUp();
  const [a, b] = ["a", "b"].map((text) => store.keepBytes(Buffer.from(text)));
  await store.sweepFiles(new Set());
  expect([a, b].map(store.isIntact)).toEqual([true, true]);
  const both = await store.ownBytes();
  await store.sweepFiles(new Set([a]), 0);
  expect([a, b].map(store.isIntact)).toEqual([true, false]);
  expect(await store.ownBytes()).toBeLessThan(both);
});

test.skipIf(!fs.existsSync("/dev/shm"))("a store on another file system copies", async () => {
  elsewhere.push(fs.mkdtempSync("/dev/shm/belay-test-"));
  const { box, keep } = setUp(elsewhere[0]);
  box.put("a", "old");
  const key = await keep("a", { link: true });
  box.put("a", "new");
  await store.restoreFile(key, box.path("b"), { link: true });
  expect(box.get("b")).toBe("old");
});
