import { afterEach, beforeEach, expect } from "bun:test";
import { chmodSync, rmSync, statSync } from "node:fs";
import * as fc from "fast-check";
import { isOlderThanTick } from "../../src/workspace/folder-stamps.ts";
import { ignoreTest } from "../../src/workspace/ignores.ts";
import { walk } from "../../src/workspace/walk.ts";
import { makeBox } from "../support/box.ts";
import { seeded, testWith, until } from "../support/checks.ts";

const test = testWith("git");
const outside = { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME };
let box: ReturnType<typeof makeBox>;

beforeEach(() => {
  box = makeBox();
  Object.assign(process.env, { HOME: box.home, XDG_CONFIG_HOME: `${box.home}/.config` });
});

afterEach(() => {
  for (const [name, value] of Object.entries(outside)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
});

const filesOf = async (root, options) => (await walk(root, options)).files.sort();
const touch = (...paths) => paths.map((path) => box.put(path, ""));

const folderName = fc.constantFrom("a", "b", "a b", "B", "é");
const fileName = fc.constantFrom("x", "x.log", "y.txt", ".z", "#x", "!x", "X.LOG");
const folder = fc.array(folderName, { maxLength: 3 });
const piece = fc.oneof(folderName, fileName, fc.constantFrom("*", "**", "*.log", "?", "[ab]", "x*", "\\#x", "\\!x"));
const rule = fc
  .tuple(
    fc.constantFrom("", "", "!"),
    fc.constantFrom("", "", "/"),
    fc.array(piece, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("", "", "/", " "),
  )
  .map(([sign, start, pieces, end]) => sign + start + pieces.join("/") + end);
const ignoreFile = fc
  .tuple(fc.constantFrom("", "\uFEFF"), fc.array(rule, { maxLength: 5 }), fc.constantFrom("\n", "\r\n"))
  .map(([bom, rules, end]) => bom + rules.map((line) => line + end).join(""));

test("the walk and the single-path test agree with git on generated ignore files", async () => {
  box.sh("git init -q");
  const files = fc.array(fc.tuple(folder, fileName), { minLength: 8, maxLength: 30 });
  let partlyIgnored = 0;
  const property = fc.asyncProperty(
    files,
    fc.array(fc.tuple(folder, ignoreFile), { maxLength: 4 }),
    ignoreFile,
    ignoreFile,
    async (files, nested, top, exclude) => {
      rmSync(box.path("t"), { recursive: true, force: true });
      const paths = files.map(([parts, name]) => ["t", ...parts, name].join("/"));
      touch(...paths);
      for (const [parts, text] of [[[], top], ...nested]) box.put(["t", ...parts, ".gitignore"].join("/"), text);
      box.put(".git/info/exclude", exclude);
      // Git counts bytes where a rule has `?`, and the package counts characters.
      fc.pre(!paths.some((path) => path.includes("é")) || ![top, exclude, ...nested].join().includes("?"));
      const expected = box.sh("git ls-files -z --others --exclude-standard").split("\0").slice(0, -1).sort();
      expect(await filesOf(box.ws)).toEqual(expected);
      const ignored = await ignoreTest(box.ws);
      expect(paths.filter((path) => ignored(path, false) === expected.includes(path))).toEqual([]);
      if (new Set(paths.map((path) => expected.includes(path))).size === 2) partlyIgnored++;
    },
  );
  await fc.assert(property, seeded(150));
  expect(partlyIgnored).toBeGreaterThan(seeded(150).numRuns / 4);
});

test("rules from above the start, the user's excludes file and a worktree's main repository all bind", async () => {
  box.put(".gitignore", "*.top\n/sub/anchored\n");
  box.put("../home/mine", "*.mine\n");
  box.sh(
    "git init -q; git add -A; git commit -qm one; git worktree add -q ../tree; git config --global core.excludesFile ~/mine",
  );
  box.put(".git/info/exclude", "*.local\n");
  for (const root of [".", "../tree"]) {
    touch(...["a.top", "anchored", "b.mine", "c.local", "kept"].map((name) => `${root}/sub/${name}`));
    expect(await filesOf(box.path(`${root}/sub`))).toEqual(["kept"]);
    expect(await filesOf(box.path(root), { under: "sub" })).toEqual(["sub/kept"]);
  }
});

test("outside git, ignore files and the default excludes file bind", async () => {
  box.put(".gitignore", "out/\n");
  box.put("../home/.config/git/ignore", "*.swp\n");
  touch("out/a", "a.swp", "kept", "node_modules/x/index.js");
  expect(await filesOf(box.ws)).toEqual([".gitignore", "kept", "node_modules/x/index.js"]);
  expect(await filesOf(box.ws, { skipDependencies: true })).toEqual([".gitignore", "kept"]);
});

test("a nested repository has its own rules, and an ignored start folder is listed", async () => {
  box.put(".gitignore", "*.txt\nbuild/\n");
  touch("a.txt", "inner/b.txt", "build/c.txt");
  box.sh("git init -q; git init -q inner");
  expect(await filesOf(box.ws)).toEqual([".gitignore", "inner/b.txt"]);
  expect(await filesOf(box.path("build"))).toEqual(["c.txt"]);
});

test("letter case follows core.ignoreCase", async () => {
  box.put(".gitignore", "*.LOG\n");
  touch("a.log");
  box.sh("git init -q; git config core.ignoreCase true");
  expect(await filesOf(box.ws)).toEqual([".gitignore"]);
});

test("each kind of entry is reported, and no link or pipe is followed", async () => {
  box.put(".gitignore", ".env\nout/\nlatest\n");
  touch(".env", "out/a", "src/a");
  box.sh("git init -q; ln -s . loop; ln -s out latest; mkfifo pipe src/.gitignore");
  const listing = await walk(box.ws);
  expect({ ...listing, files: listing.files.sort() }).toEqual({
    files: [".gitignore", "src/a"],
    folders: ["src"],
    links: ["loop"],
    ignoredFiles: [".env"],
    ignoredLinks: ["latest"],
    ignoredFolders: ["out"],
    unreadable: [],
    special: 2,
    complete: true,
  });
});

test("a folder that cannot be listed is named", async () => {
  touch("shut/a");
  chmodSync(box.path("shut"), 0);
  const { unreadable } = await walk(box.ws, { under: "gone" });
  const shut = (await walk(box.ws)).unreadable;
  chmodSync(box.path("shut"), 0o700);
  expect(unreadable).toEqual(["gone"]);
  expect(shut).toEqual(process.getuid() === 0 ? [] : ["shut"]);
});

test("a count, a deadline and a depth each stop the walk, with the shallowest files kept", async () => {
  touch("top", "a/second", "a/b/third");
  expect(await walk(box.ws, { maxEntries: 1 })).toMatchObject({ files: ["top"], complete: false });
  expect(await walk(box.ws, { deadline: 0 })).toMatchObject({ files: [], complete: false });
  expect(await walk(box.ws, { depth: 2 })).toMatchObject({ files: ["top", "a/second"], complete: true });
});

test("an ignore file with thousands of rules, some of them malformed, works", async () => {
  const rules = Array.from({ length: 5000 }, (_, index) => `name${index}.*`);
  box.put(".gitignore", [...rules, "[z-a]", "[", "a\\", "(", "*a*a*a*a*a*a*a*a*a*a*b"].join("\n"));
  touch("name4999.c", "(", "a".repeat(200));
  expect(await filesOf(box.ws)).toEqual([".gitignore", "a".repeat(200)]);
});

test("a file that git tracks is listed, whatever ignore rule matches it", async () => {
  touch(
    "build/plan",
    "build/junk",
    "build/deep/er/kept",
    "build/other/junk",
    "a.log",
    "b.log",
    "build-x/y.log",
    "é.log",
  );
  box.put(".gitignore", "build/\n*.log\n");
  box.sh("git init -q; git add -f build/plan build/deep/er/kept a.log é.log");
  expect(await filesOf(box.ws)).toEqual([".gitignore", "a.log", "build/deep/er/kept", "build/plan", "é.log"]);
  box.sh("git add -f b.log");
  expect(await filesOf(box.ws)).toContain("b.log");
});

test("a walk that remembers folders sees every kind of change", async () => {
  touch("a/x.log", "a/b/y.txt", "c/z.txt", "d/keep.txt");
  box.put("a/.gitignore", "none\n");
  box.sh("git init -q");
  const changes = [
    "touch a/b/new.txt; rm c/z.txt",
    "echo '*.log' >>a/.gitignore",
    "git add -f a/x.log",
    "echo b/ >>.git/info/exclude",
    "git add -f a/b/y.txt",
    "mv d e; mv c d",
    "git init -q a/b",
    `mkdir -p '${box.home}/.config/git'; echo keep.txt >'${box.home}/.config/git/ignore'`,
    "rm -r e; ln -s a e",
  ];
  const sorted = (listing) => Object.values(listing).map((value) => value.toSorted?.() ?? value);
  const isSettled = (folder) => isOlderThanTick(statSync(box.path(folder)).ctimeMs, Date.now());
  for (const change of changes) {
    const { folders } = await walk(box.ws);
    await until("the folders are old enough to be remembered", () => [".", ...folders].every(isSettled));
    const before = sorted(await walk(box.ws, { remember: true }));
    box.sh(change);
    const after = sorted(await walk(box.ws, { remember: true }));
    expect(after, change).toEqual(sorted(await walk(box.ws)));
    if (!change.startsWith("git init")) expect(after, change).not.toEqual(before);
  }
});
