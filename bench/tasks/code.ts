// Tasks on code whose structure matters: types, imports and the layout of a large repository.
import assert from "node:assert/strict";
import { TSC } from "./repository.ts";
import { compiles, shows } from "./steps.ts";

export const CODE = [
  {
    title: "Rename a method whose name has other uses",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      if (ways.rename) await ways.rename("src/internal/scheduler/AsyncAction.ts", "execute", "perform", TSC);
      else {
        shows(await ways.callers("execute"), "scheduler/QueueAction.ts", "observable/combineLatest.ts");
        await ways.run(`sed -i 's/\\bexecute(/perform(/' src/internal/scheduler/*.ts && ${TSC}`);
      }
      compiles(box);
      assert.equal(box.sh("git grep -c 'execute(' -- '*/AsyncScheduler.ts'; git diff HEAD -- ':!*/scheduler/*'"), "");
      shows(box.get("src/internal/scheduler/QueueAction.ts"), "public perform(", "super.perform(", "this._execute(");
    },
  },
  {
    title: "Add a parameter and mend the callers",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      const name = "reportUnhandledError";
      const edits = [
        [`util/${name}.ts`, "(err: any)", "(err: any, source: string)"],
        ["Subscriber.ts", `${name}(error)`, `${name}(error, "subscriber")`],
        ["observable/innerFrom.ts", `${name})`, `(err) => ${name}(err, "promise"))`],
      ].map(([path, search, replace]) => ({ path: `src/internal/${path}`, search, replace }));
      shows(await ways.references(name), ...edits.flatMap(({ path, search }) => [path, search]));
      if (ways.readsBeforeEditing) await ways.read(...edits.map(({ path }) => path));
      await ways.edit(edits, TSC);
      compiles(box);
      for (const { path, replace } of edits) shows(box.get(path), replace);
    },
  },
  {
    title: "Move a module and mend its importers",
    repository: "rxjs",
    needsShell: true,
    async work(ways, box) {
      const [from, to] = ["src/internal/util/identity.ts", "src/internal/identity.ts"];
      if (ways.move) await ways.move(from, to, TSC);
      else {
        // To replace first and let the compiler name the rest costs less than to list the importers.
        const imports = "git grep -l util/identity | xargs sed -i 's#util/identity#identity#'";
        shows(await ways.run(`git mv ${from} ${to} && ${imports} && ${TSC}`), "util/pipe.ts", "'./identity'");
        await ways.run(`sed -i 's#./identity#../identity#' src/internal/util/pipe.ts && ${TSC}`);
      }
      compiles(box);
      assert(box.has(to) && !box.has(from));
    },
  },
  {
    title: "Find a feature among 677 files",
    repository: "webpack",
    needsShell: true,
    async work(ways) {
      // The request: where does it decide whether an asset is inlined as a data URL?
      const path = "lib/asset/AssetParser.js";
      shows(await ways.locate({ words: "inline asset data url", pattern: "data.?url", wanted: path }, "lib"), path);
      shows(await ways.read(path), "Buffer.byteLength(source) <=", "maxSize");
    },
  },
  {
    title: "Learn the options of a dependency's function",
    repository: "express",
    needsShell: true,
    async work(ways) {
      const text = ways.definition
        ? await ways.definition("contentDisposition", "lib/response.js")
        : await ways.run("grep -B12 'function contentDisposition' node_modules/content-disposition/index.js");
      shows(text, "filename", "type", "fallback", "Create an attachment");
    },
  },
];
