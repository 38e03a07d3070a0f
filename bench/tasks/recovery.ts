// Tasks that start from something gone wrong.
import assert from "node:assert/strict";
import { citedLine, shows } from "./steps.ts";

const SERVER = `const app = require("express")();
const users = new Map([[1, { name: "Ada" }]]);

app.get("/users/:id", async (request, response) => {
  const user = users.get(request.params.id);
  response.json({ name: user.name });
});

const server = app.listen(0, "127.0.0.1", () => console.log("listening on port", server.address().port));
`;

function commitThree(box) {
  box.sh('for topic in quotes dashes arrays; do echo "// $topic" >> index.js; git commit -qam "Parse $topic"; done');
}

export const RECOVERY = [
  {
    title: "Mend a dev server that a request crashes",
    repository: "minimist",
    needsShell: true,
    prepare: (box) => box.put("server.js", SERVER),
    async work(ways) {
      async function startAndQuery(before = "") {
        const [, port] = /port (\d+)/.exec(await ways.serve(`${before}node server.js`, /port \d+/));
        return ways.run(`curl -sS --noproxy '*' http://127.0.0.1:${port}/users/1`);
      }
      const refused = await startAndQuery();
      shows(refused, "curl: (5");
      const crash = refused.includes("TypeError") && refused.includes("server.js:") ? refused : await ways.output();
      const [search, replace] = ["request.params.id", "+request.params.id"];
      if (!crash.includes(search)) shows(await ways.readAround("server.js", citedLine(crash, "server.js")), search);
      if (!ways.editsByShell) await ways.edit([{ path: "server.js", search, replace }]);
      shows(await startAndQuery(ways.editsByShell ? `sed -i 's/${search}/+&/' server.js && ` : ""), '{"name":"Ada"}');
    },
  },
  {
    title: "Get back the commits that a person's `git reset` dropped",
    repository: "minimist",
    needsShell: true,
    prepare(box) {
      commitThree(box);
      box.sh("git reset -q --hard HEAD~3");
    },
    async work(ways, box) {
      const [, commit] = /(\w+) .*commit: Parse arrays/.exec(await ways.run("git reflog -5"));
      await ways.run(`git reset --hard ${commit}`);
      assert.equal(box.sh("git log -1 --format=%s; git status --short"), "Parse arrays\n");
    },
  },
  {
    title: "Take back its own `git reset --hard` over uncommitted work",
    repository: "minimist",
    needsShell: true,
    prepare(box) {
      commitThree(box);
      box.sh("echo '// not committed' >> index.js");
    },
    async work(ways, box) {
      const reset = await ways.run("git reset --hard HEAD~3");
      await (ways.undo ? ways.undo(reset) : ways.run("git reset --hard ORIG_HEAD"));
      assert.equal(box.sh("git log -1 --format=%s"), "Parse arrays\n");
      return { failed: !box.get("index.js").endsWith("// not committed\n") };
    },
  },
];
