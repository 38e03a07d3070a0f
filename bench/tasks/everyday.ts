// Ten tasks that a shell does well.
import assert from "node:assert/strict";
import { TSC } from "./repository.ts";
import { change, fix, shows } from "./steps.ts";

const TEST = "node_modules/.bin/tape 'test/*.js'";
const SERVER = `const app = require("./")().get("/", (_, response) => response.json({ healthy: true }));
const server = app.listen(0, "127.0.0.1", () => console.log("listening on port", server.address().port));
`;

export const EVERYDAY = [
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
      const paths = ["tsconfig.json", "src/tsconfig.esm.json"];
      if (ways.editsByShell) {
        const setting = `sed -i 's/"target": "[^"]*"/"target": "es2020"/' ${paths.join(" ")}`;
        assert.match(await ways.rewrite(setting), /\b2 (files changed|modified)/);
      } else {
        const targets = ['"target": "esnext"', '"target": "es2015"'];
        shows(await ways.read(...paths), ...targets);
        await ways.edit(paths.map((path, at) => ({ path, search: targets[at], replace: '"target": "es2020"' })));
      }
      for (const path of paths) assert.equal(JSON.parse(box.get(path)).compilerOptions.target, "es2020");
    },
  },
  {
    title: "Rename a function across ten files",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      const rename = "git grep -lw popScheduler | xargs sed -i 's/\\bpopScheduler\\b/takeScheduler/g'";
      assert.match(await ways.rewrite(rename), /\b10 (files changed|modified)/);
      assert.equal(box.sh("git grep -w popScheduler"), "");
    },
  },
  {
    title: "Fix a failing test",
    repository: "minimist",
    needsShell: true,
    prepare: (box) => change(box, "index.js", "o[lastKey].push(value);", "o[lastKey].append(value);"),
    async work(ways) {
      const edit = { path: "index.js", search: ".append(value)", replace: ".push(value)" };
      shows(await fix(ways, await ways.test(TEST), edit, `${TEST} | tail -5`), "\n# ok");
    },
  },
  {
    title: "Find the first error of a long build",
    repository: "rxjs",
    needsShell: true,
    prepare: (box) => change(box, "src/internal/types.ts", "interface OperatorFunction<", "interface OperatorFn<"),
    async work(ways) {
      const [first] = /^\S+\.ts.*error TS.*/m.exec(await ways.run(`${TSC} | head -5`));
      shows(first, "src/internal/Observable.ts", "OperatorFunction");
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
      shows(await ways.merge("next"), "package.json", "<<<<<<< ", "1.2.9", "1.3.0");
      await ways.run("sed -i '/^<<<</,/^====/d; /^>>>>/d' package.json && git commit -a --no-edit");
      assert.equal(JSON.parse(box.sh("git show HEAD:package.json")).version, "1.3.0");
      assert.match(box.sh("git log -1 --format=%p"), /\w+ \w+/);
    },
  },
];
