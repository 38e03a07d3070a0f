// When a server runs, what it may do, and what happens when it fails.
import { expect, test } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { placesIn } from "../codemap/map.ts";
import { ok, refused, until } from "../support/checks.ts";
import { openProject, PROGRAMS, testFor, tsconfig, typeErrorsOf } from "./servers.ts";

const SHOP = {
  "tsconfig.json": tsconfig(),
  "cart.ts": "export class Cart {\n  get() {}\n}\n",
  "use.ts": 'import { Cart } from "./cart";\nnew Cart().get();\nnew Map().get(1);\n',
};
const RUBY = { "a.rb": "class Cart\n  def get; end\nend\nCart.new.get\n" };

const servers = (box) =>
  box.processes().filter(({ command }) => command.endsWith("--lsp --stdio") && !command.includes("sandbox"));
const configure = (box, config) => box.put("../home/.config/belay/servers.json", JSON.stringify(config));

/** A project whose Ruby server is this shell script. */
function withScript(script, flags = []) {
  const prepare = (box) => {
    chmodSync(box.put("../fake-server", `#!/bin/sh\n${script(box)}\n`), 0o755);
    configure(box, { servers: [{ command: [join(box.dir, "fake-server")], extensions: ["rb"] }] });
  };
  return openProject(undefined, RUBY, { prepare, flags });
}

test("a bare name starts no server; threads share one; it comes back after a crash, and ends when idle", async () => {
  const { box, chat } = await openProject("7", SHOP);
  const bare = await chat.typed("references", "get");
  expect([placesIn(bare).length, bare.field("matched"), servers(box)]).toEqual([
    3,
    expect.stringMatching(/^by name/),
    [],
  ]);
  await chat.typed("references", "Cart.get");
  await chat.initialize({ type: "first_call", any_workspace_path: box.ws, thread_id: "" });
  await chat.typed("references", "Cart.get");
  expect(servers(box)).toHaveLength(1);

  process.kill(servers(box)[0].pid, "SIGKILL");
  await until("it answers by type again", async () =>
    (await chat.typed("callers", "Cart.get")).field("matched").startsWith("by type"),
  );
  configure(box, { idle_minutes: 0.005 });
  expect((await chat.typed("callers", "Cart.get")).field("matched")).toStartWith("by type");
  await until("the server ends", () => !servers(box).length);
});

test("a server over the memory limit is ended", async () => {
  const { box, chat } = await openProject("7", SHOP, { prepare: (box) => configure(box, { memory_mb: 1 }) });
  await chat.typed("references", "Cart.get");
  await until("the server ends", () => !servers(box).length);
});

for (const watcher of ["inotify", "scan"]) {
  test(`answers follow new folders, ignored code, settings and edits of equal size (${watcher})`, async () => {
    const prepare = (box) => Object.assign(box.env, { BELAY_WATCHER: watcher });
    const files = { ...SHOP, ".gitignore": "made\nnode_modules\n", "made/id.ts": "export const id = 11;\n" };
    const { box, chat } = await openProject("7", files, { prepare });
    const errors = async () => placesIn(await chat.typed("diagnostics"));
    expect(await errors()).toEqual([]);
    box.put(
      "new/deep/a.ts",
      'import { id } from "../../made/id";\nexport const n: number = id;\nexport const f = (x) => x;\n',
    );
    expect(await errors()).toEqual(["new/deep/a.ts:3"]);
    box.put("made/id.ts", 'export const id = "";\n');
    expect(await errors()).toEqual(["new/deep/a.ts:2", "new/deep/a.ts:3"]);
    box.put("tsconfig.json", tsconfig({ strict: false }));
    expect(await errors()).toEqual(["new/deep/a.ts:2"]);
    box.sh("mv new old");
    expect(await errors()).toEqual(["old/deep/a.ts:2"]);
  });
}

test("a server that crashes gives an answer by name, with its complaint", async () => {
  const { chat } = await withScript(() => "echo 'error: no such toolchain' >&2; exit 3");
  const reply = await chat.typed("references", "Cart.get");
  expect(placesIn(reply)).toEqual(["a.rb:2", "a.rb:4"]);
  expect(reply.field("matched")).toBe("by name (fake-server ended with code 3: error: no such toolchain)");
  refused(await chat.rename("a.rb", "Cart.get", "price"), /needs a language server, but fake-server ended/);
});

test("a server that hangs is ended, and none outlives a killed Belay", async () => {
  const { box, chat } = await withScript(() => "trap '' TERM HUP; sleep 601 & exec sleep 602", ["--max-wait", "2"]);
  const ask = async () => ok(await chat.map({ name: "Cart.get" })).field("matched");
  await until("it is ended", async () => /^by name .*was ended/.test(await ask()));
  await until("its processes are gone", () => !box.runs("sleep 601") && !box.runs("sleep 602"));
  expect(await ask()).toMatch(/did not answer in time/);
  await until("it runs again", () => box.runs("sleep 601"));
  process.kill(chat.pid, "SIGKILL");
  await until("its processes are gone", () => !box.runs("sleep 601") && !box.runs("sleep 602"));
});

test("a server can write only its cache, and has no network, tokens or secret variables", async () => {
  const script = (box) => {
    box.env.SERVICE_TOKEN = "abcdef";
    const token = box.put("../home/.config/belay/token", "abcdef");
    const attempts = {
      cache: 'echo >"$XDG_CACHE_HOME/x"',
      workspace: `echo >'${box.ws}/made'`,
      home: `echo >'${box.home}/made'`,
      token: `cat '${token}'`,
      variable: '[ -n "$SERVICE_TOKEN" ]',
      network: "perl -e 'socket(S, 2, 1, 0) or exit 1'",
    };
    const tries = Object.entries(attempts).map(
      ([name, attempt]) => `(${attempt}) >/dev/null 2>&1 && printf '${name} ' >&2`,
    );
    return `${tries.join("\n")}\nexit 1`;
  };
  const { chat } = await withScript(script);
  expect((await chat.typed("references", "Cart.get")).field("matched")).toEndWith("code 1: cache)");
});

test("a principal whose commands are limited gets no server", async () => {
  const { box, chat } = await openProject("7", SHOP, { flags: ["--mode", "code_writer", "--allow-command", "ls"] });
  expect((await chat.typed("references", "Cart.get")).field("matched")).toMatch(/^by name .*not allowed/);
  refused(await chat.map({ operation: "diagnostics" }), /not allowed/);
  expect(servers(box)).toEqual([]);
});

test("hidden files and secrets stay out of rows, types and errors", async () => {
  const files = {
    ...SHOP,
    "private.ts": 'import { Cart } from "./cart";\nnew Cart().get();\nexport const motto = "between ourselves";\n',
    "keys.ts": 'export const password = "hunter2-Xk29vLq8";\n',
    "b.ts":
      'import { password } from "./keys";\nimport { motto } from "./private";\nexport const a: "x" = password;\nexport const b: "x" = motto;\nexport const copy = password;\n',
  };
  const { box, chat } = await openProject("7", files, { flags: ["--hide", "private.ts"] });
  const replies = [
    await chat.typed("references", "Cart.get"),
    await chat.typed("diagnostics"),
    await chat.typed("definition", "copy", { path: "b.ts:5" }),
    await chat.typed("definition", "motto", { path: "b.ts:4" }),
    refused(await chat.rename("cart.ts", "Cart.get", "price"), /may not be read/),
  ];
  expect(placesIn(replies[1])).toEqual(["b.ts:3", "b.ts:4"]);
  expect(replies.map(({ text }) => text).join("\n")).not.toMatch(/hunter2|ourselves|private\.ts/);
  expect(box.get("cart.ts")).toBe(SHOP["cart.ts"]);
});

testFor("6")("TypeScript 6 needs no Node", async () => {
  const prepare = (box) => {
    box.put("../bin/.keep", "");
    box.env.PATH = join(box.dir, "bin");
  };
  const { box, chat } = await openProject("6", SHOP, { prepare });
  const reply = await chat.typed("references", "Cart.get");
  expect([reply.field("matched"), ...placesIn(reply)]).toEqual(["by type (typescript 6.0.3)", "cart.ts:2", "use.ts:2"]);
  expect(box.processes().some(({ command }) => / script .*tsserver\.js/.test(command))).toBe(true);
});

testFor("ty")("a server is found on the PATH that only the shell's rc file sets, and doctor names it", async () => {
  const { box, chat } = await openProject(
    undefined,
    { "a.py": "class Cart:\n    def get(self): pass\n", "b.go": "package b\n" },
    {
      prepare(box) {
        box.put("../home/tools/.keep", "");
        symlinkSync(PROGRAMS.ty, join(box.home, "tools/ty"));
        box.put("../home/.bashrc", `export PATH='${box.home}/tools':$PATH\n`);
      },
    },
  );
  await until(
    "it is found",
    async () => (await chat.typed("references", "Cart.get")).field("matched") === "by type (ty)",
  );
  box.env.PATH = `${box.home}/tools:${box.env.PATH}`;
  expect((await box.cli("doctor")).stdout).toMatch(/^(?=[\s\S]*Python: ty)(?=[\s\S]*go install golang)/);
});

test("a config that is not valid is named, and an owner is checked without a server", async () => {
  const { box, chat } = await openProject(undefined, { ...RUBY, "b.rb": "JSON.parse(1)\n" });
  refused(await chat.map({ name: "Nowhere.get" }), /Nothing in the workspace defines Nowhere/);
  expect(placesIn(await chat.typed("references", "JSON.parse"))).toEqual(["b.rb:1"]);
  expect(placesIn(await chat.typed("definition", "Cart.get"))).toEqual(["a.rb:2"]);
  configure(box, { servers: [{ command: "ruby-lsp" }] });
  refused(await chat.map({ operation: "diagnostics" }), /servers\.json is not valid.*command/);
});

testFor("pyright")("a hidden file's names, numbers and doc comments do not show through its importers", async () => {
  const files = {
    "closed.py": "PIN = 4821937\ndef plan(merger: int):\n    'import from here'\n",
    "a.py": "from closed import PIN, plan\npin = PIN\nalias = plan\nplan()\nhere = 1\n",
  };
  const { chat } = await openProject("pyright", files, { flags: ["--hide", "closed.py"] });
  const replies = [
    await chat.typed("definition", "pin", { path: "a.py:2" }),
    await chat.typed("definition", "alias", { path: "a.py:3" }),
    await chat.typed("diagnostics"),
  ];
  for (const { text } of replies) {
    expect(text).toContain("[REDACTED:hidden-file]");
    expect(text).not.toMatch(/4821937|merger|import from here/);
  }
  expect((await chat.typed("definition", "plan", { path: "a.py:4" })).text).toContain("may not be read");
});

test("an edit whose files change before its check has its turn is not called free of errors", async () => {
  const { box, chat } = await openProject("7", {
    ...SHOP,
    "a.ts": "export const a = 1;\n",
  });
  await chat.typed("diagnostics");
  const { pid } = box.processes().find(({ command }) => command.includes("--lsp"));
  process.kill(pid, "SIGSTOP");
  ok(await chat.edit({ file_path: "a.ts", search: "1", replace: "2" }));
  const broken = ok(await chat.edit({ file_path: "cart.ts", to: "bag.ts" }));
  ok(await chat.edit({ file_path: "bag.ts", to: "cart.ts" }));
  process.kill(pid, "SIGCONT");
  expect((await typeErrorsOf(chat, broken)).text).toContain("changed again");
});
