// What the tests of language servers share: where the servers are, and a workspace that has them.
import { test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { withMap } from "../codemap/map.ts";
import { makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";

/** `install.sh` fills this folder. */
export const SERVERS = process.env.BELAY_TEST_SERVERS ?? join(homedir(), ".cache/belay-test-servers");

export const TYPESCRIPT = {
  "5.0": join(SERVERS, "npm/node_modules/typescript50"),
  5: join(SERVERS, "npm/node_modules/typescript5"),
  6: join(SERVERS, "npm/node_modules/typescript6"),
  7: resolve(import.meta.dir, "../../node_modules/typescript"),
};

export const PROGRAMS = {
  pyright: join(SERVERS, "npm/node_modules/pyright/langserver.index.js"),
  basedpyright: join(SERVERS, "npm/node_modules/basedpyright/langserver.index.js"),
  ty: join(SERVERS, "conda/bin/ty"),
  gopls: join(SERVERS, "conda/bin/gopls"),
  "rust-analyzer": join(SERVERS, "rust/rust-analyzer"),
  clangd: Bun.which("clangd") ?? Bun.which("clangd-19") ?? "/usr/bin/clangd",
};

/** `test`, for one that needs a server. Without it the test is skipped, and under CI it fails. */
export const testFor = (server) =>
  existsSync(TYPESCRIPT[server] ?? PROGRAMS[server]) || process.env.CI ? test : test.skip;

export const tsconfig = (options = {}, rest = {}) =>
  JSON.stringify({
    compilerOptions: {
      strict: true,
      target: "es2022",
      module: "esnext",
      moduleResolution: "bundler",
      types: [],
      ...options,
    },
    ...rest,
  });

/** Puts a server in the box's project or on its PATH, with its toolchain. `server` is a key of PROGRAMS or TYPESCRIPT. */
export function install(box, server) {
  if (TYPESCRIPT[server]) {
    mkdirSync(box.path("node_modules"), { recursive: true });
    symlinkSync(TYPESCRIPT[server], box.path("node_modules/typescript"));
    return;
  }
  const bin = join(box.dir, "bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(PROGRAMS[server], join(bin, server.endsWith("pyright") ? `${server}-langserver` : server));
  if (server === "gopls") symlinkSync(join(SERVERS, "conda/bin/go"), join(bin, "go"));
  const rust = server === "rust-analyzer";
  if (rust) box.env.RUST_SRC_PATH = join(SERVERS, "rust/library");
  box.env.PATH = [bin, ...(rust ? [join(SERVERS, "rust/bin")] : []), box.env.PATH].join(":");
}

/** On a busy machine a server may need more than one call to load. */
export async function patiently(call) {
  for (let tries = 1; ; tries++) {
    const reply = await call();
    if (tries === 5 || !/; call again|Call again to go on/.test(reply.text)) return reply;
  }
}

export async function openProject(server, files, { flags = [], args = {}, prepare } = {}) {
  const box = makeBox();
  for (const [name, text] of Object.entries(files)) box.put(name, text);
  if (server) install(box, server);
  prepare?.(box);
  const chat = withMap(await box.open(args, ["--no-checkpoints", ...flags]));
  chat.typed = async (operation, name, more) => ok(await patiently(() => chat.map({ operation, name, ...more })));
  chat.rename = (file_path, symbol, new_name) => patiently(() => chat.edit({ file_path, symbol, new_name }));
  return { box, chat };
}

/** What was said of an edit's type errors: in its reply, or on a busy machine in a later notice. */
export async function typeErrorsOf(chat, edit) {
  const count = ok(edit).field("new type errors");
  if (count) return { count: Number(count), text: edit.text };
  if (!edit.text.includes("still being checked")) throw new Error(`no check of types: ${edit.text}`);
  let text = edit.text;
  const notice = () => text.split("\n").find((line) => /^notice = /.test(line) && line.includes(edit.field("undo_id")));
  await until("the notice comes", async () => {
    if (!notice()) text = (await chat.read("no-such-file")).text;
    return notice();
  });
  return {
    count: Number(/(caused \d+|No) new type error/.exec(notice())?.[1].replace(/caused |No/, "0")),
    text: notice(),
  };
}
