// Ten ordinary tasks. `prepare` sets the scene. `work` is the same for every server, and takes a step only when what
// it has been shown so far is not enough; it checks that each step shows what the next one needs, and the outcome.
import assert from "node:assert/strict";

function change(box, path, search, replace) {
  assert(box.get(path).includes(search), `${path} has no ${search}`);
  box.put(path, box.get(path).replace(search, replace));
}

function shows(text, ...parts) {
  for (const part of parts) assert(text.includes(part), `not shown: ${part}\n${text}`);
}

/** Makes a change that `seen` points to, after `look` unless `seen` is already enough for this server. */
async function fix(ways, seen, look, edit, command) {
  const mayEdit = !ways.readsBeforeEditing || /^revision = /m.test(seen);
  if (!mayEdit || !edit.search.split("\n").every((line) => seen.includes(line))) await look();
  return ways.edit([edit], command);
}

const TEST = "node_modules/.bin/tape 'test/*.js'";
const SERVER = `const app = require("./")().get("/", (_, response) => response.json({ healthy: true }));
const server = app.listen(0, "127.0.0.1", () => console.log("listening on port", server.address().port));
`;

export const TASKS = [
  {
    title: "Learn a project's layout and test command",
    repository: "rxjs",
    work: async (ways) => shows(await ways.overview(["package.json"]), "operators", "scheduler", '"test":'),
  },
  {
    title: "Read one function of a 17,000-line file",
    repository: "lodash",
    work: async (ways) =>
      shows(await ways.readFunction("lodash.js", "debounce"), "function debounce(", "return debounced;"),
  },
  {
    title: "Find the calls of a function",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      const text = await ways.callers("executeSchedule");
      const calls = box.sh("git grep -n ' executeSchedule(' | grep -v 'export function' | cut -d: -f1,2");
      shows(text, "observeOn.ts:", ...calls.trim().split("\n"));
    },
  },
  {
    title: "Change a setting in two files",
    repository: "rxjs",
    async work(ways, box) {
      const edits = [
        { path: "tsconfig.json", search: '    "target": "esnext",', replace: '    "target": "es2020",' },
        { path: "src/tsconfig.esm.json", search: '    "target": "es2015",', replace: '    "target": "es2020",' },
      ];
      shows(await ways.read(...edits.map(({ path }) => path)), ...edits.map(({ search }) => search));
      await ways.edit(edits);
      for (const { path } of edits) assert.equal(JSON.parse(box.get(path)).compilerOptions.target, "es2020");
    },
  },
  {
    title: "Rename a function across ten files",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      const rename = "git grep -lw popScheduler | xargs perl -pi -e 's/\\bpopScheduler\\b/takeScheduler/g'";
      shows(await ways.run(`${rename} && git diff --shortstat`), "10 files changed");
      assert.equal(box.sh("git grep -w popScheduler"), "");
    },
  },
  {
    title: "Fix a failing test",
    repository: "minimist",
    needsShell: true,
    prepare: (box) => change(box, "index.js", "o[lastKey].push(value);", "o[lastKey].append(value);"),
    async work(ways) {
      const failure = await ways.run(TEST);
      const line = Number(/index\.js:(\d+)/.exec(failure)[1]);
      const edit = {
        path: "index.js",
        search: "\t\t\to[lastKey].append(value);",
        replace: "\t\t\to[lastKey].push(value);",
      };
      shows(await fix(ways, failure, () => ways.readAround("index.js", line), edit, TEST), "\n# ok");
    },
  },
  {
    title: "Find the first error of a long build",
    repository: "rxjs",
    needsShell: true,
    prepare: (box) => change(box, "src/internal/types.ts", "interface OperatorFunction<", "interface OperatorFn<"),
    async work(ways) {
      const text = await ways.run("node_modules/.bin/tsc -p src/tsconfig.esm.json --noEmit --incremental false");
      assert.match(
        text,
        /^(Process started.*\nInitial output:\n)?src\/internal\/Observable\.ts.*error TS\d+.*OperatorFunction/,
      );
    },
  },
  {
    title: "Start a server and query it",
    repository: "express",
    needsShell: true,
    prepare: (box) => box.put("server.js", SERVER),
    async work(ways) {
      const [, port] = /port (\d+)/.exec(await ways.serve("node server.js", /port \d+/));
      shows(await ways.run(`curl -s --noproxy '*' http://127.0.0.1:${port}/`), '{"healthy":true}');
    },
  },
  {
    title: "Answer prompts: stage one hunk of two",
    repository: "minimist",
    needsShell: true,
    prepare(box) {
      change(box, "index.js", "var o = obj;", "var o = obj; // scratch note");
      change(box, "index.js", "return argv;", "return Object.freeze(argv);");
    },
    async work(ways, box) {
      shows(await ways.ask("git add -p"), "scratch note", "Stage this hunk");
      shows(await ways.answer("n"), "Object.freeze", "Stage this hunk");
      await ways.answer("y");
      assert.match(box.sh("git diff --cached -U0"), /^(?!.*scratch).*Object\.freeze/s);
    },
  },
  {
    title: "Resolve a merge conflict",
    repository: "minimist",
    needsShell: true,
    prepare(box) {
      const commit = (version) => `perl -pi -e 's/"1\\.2\\.8"/"${version}"/' package.json; git commit -qam ${version}`;
      box.sh(`git checkout -qb next; ${commit("1.3.0")}; git checkout -q main; ${commit("1.2.9")}`);
    },
    async work(ways, box) {
      const conflict = await ways.run("git merge next || git diff");
      const [search] = /^<{7}[\s\S]*^>{7} next/m.exec(box.get("package.json"));
      const edit = { path: "package.json", search, replace: '\t"version": "1.3.0",' };
      shows(conflict, "package.json", "1.2.9", "1.3.0");
      await fix(ways, conflict, () => ways.readAround("package.json", 5), edit, "git commit -a --no-edit");
      assert.equal(JSON.parse(box.sh("git show HEAD:package.json")).version, "1.3.0");
      assert.match(box.sh("git log -1 --format=%p"), /\w+ \w+/);
    },
  },
];
