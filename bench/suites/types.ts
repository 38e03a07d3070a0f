// Renames in real repositories, judged by their compilers, and a warm answer's time beside the bare server's.
// BELAY_BENCH_REPOSITORIES names a folder with the clones that repositories.txt lists for this suite. Without it, only
// a copy of Belay's own source is used. The servers are those of test/types/install.sh.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { outlineOf } from "../../src/code/map/symbols.ts";
import { uriOf } from "../../src/code/servers/document.ts";
import { findServer } from "../../src/code/servers/find.ts";
import { lspChannel } from "../../src/code/servers/lsp.ts";
import { startProcess } from "../../src/code/servers/process.ts";
import { languageFor, serverConfig } from "../../src/code/servers/table.ts";
import { placesIn } from "../../test/codemap/map.ts";
import { install, openProject, PROGRAMS, patiently, TYPESCRIPT } from "../../test/types/servers.ts";
import { comparison, figure, inTurn, median, timed } from "../measure.ts";

const RENAMES = 20;
const ROOT = resolve(import.meta.dir, "../..");
const CLONES = process.env.BELAY_BENCH_REPOSITORIES;
const TSC = `node '${TYPESCRIPT[7]}/bin/tsc' --pretty false --noEmit`;
const HONO = { sources: "src/**/*.{ts,tsx}", check: `${TSC} -p tsconfig.spec.json --composite false` };
const CLICK = { sources: "src/**/*.py", check: `'${PROGRAMS.ty}' check --output-format concise` };

const REPOSITORIES = CLONES
  ? [
      { name: "hono", server: "7", ...HONO },
      { name: "hono", server: "6", ...HONO },
      { name: "click", server: "ty", ...CLICK },
      { name: "click", server: "pyright", ...CLICK },
      { name: "goldmark", server: "gopls", sources: "**/*.go", check: "go test -gcflags=-e -vet=off -run '^$' ./..." },
      {
        name: "json-rust",
        server: "rust-analyzer",
        sources: "src/**/*.rs",
        check: "cargo check --tests --message-format short",
      },
      { name: "tinyxml2", server: "clangd", sources: "*.{h,cpp}", check: "g++ -fsyntax-only *.cpp" },
    ].filter(({ server }) => (process.env.BELAY_BENCH_SERVER ?? server).split(",").includes(server))
  : [{ name: "Belay", server: "7", sources: "src/**/*.ts", check: TSC }];

function copyInto(box, { name, server }) {
  const copied = CLONES
    ? [join(CLONES, name, ".")]
    : ["src", "grammars", "package.json", "tsconfig.json"].map((part) => join(ROOT, part));
  assert(copied.every(existsSync), `${copied} is missing`);
  assert(Bun.spawnSync(["cp", "-a", ...(CLONES ? [`${copied[0]}/.`] : copied), box.ws]).success);
  if (CLONES) install(box, server);
  else box.sh(`ln -s '${ROOT}/node_modules' .`);
}

/** Members and functions, one for each name, those whose names occur most often first. */
async function commonSymbols(box, sources) {
  const [counts, symbols] = [new Map(), new Map()];
  for (const path of [...new Bun.Glob(sources).scanSync(box.ws)].sort()) {
    const text = box.get(path);
    for (const [, word] of text.matchAll(/[.>:](\w+)\(/g)) counts.set(word, (counts.get(word) ?? 0) + 1);
    if (/test|^_/.test(path)) continue;
    // On a busy machine a large file may pass the parser's time limit.
    const outline = () => outlineOf(path, { text, lossy: false });
    for (const { name, owners, kind, start } of (await outline().catch(outline).catch(outline)).definitions) {
      const isOnLine = text.split("\n")[start - 1].includes(name);
      const isMember =
        owners.length && ["function", "declaration", "prototype"].includes(kind) && name !== owners.at(-1);
      if (isMember && isOnLine && /^[A-Za-z]\w+$/.test(name) && !symbols.has(name))
        symbols.set(name, { name, path, line: start });
    }
  }
  return [...symbols.values()].sort((a, b) => (counts.get(b.name) ?? 0) - (counts.get(a.name) ?? 0));
}

/** The `path:line` of each error. A rename moves no line. */
function errorPlaces(box, check) {
  const rows = box
    .sh(`{ ${check}; } 2>&1`)
    .split("\n")
    .filter((line) => !/warning|note:/.test(line));
  const places = rows.map((row) => /^(\S+?\.\w+)[:(](\d+)/.exec(row)).filter(Boolean);
  return new Map(places.map(({ 1: path, 2: line, input }) => [`${relative(box.ws, box.path(path))}:${line}`, input]));
}

const uncheckedIn = (reply) =>
  [...(reply.field("unchecked") ?? "").matchAll(/(\S+):([\d,]+)/g)].flatMap(([, path, lines]) =>
    lines.split(",").map((line) => `${path}:${line}`),
  );

const referencesOf = (chat, { name, path, line }) => chat.typed("references", name, { path: `${path}:${line}` });

async function* besideBareServer(box, chat, symbols, title) {
  const file = box.path(symbols[0].path);
  const search = { workspace: box.ws, env: box.env, trustsProject: true };
  const { argv } = findServer(file, languageFor(file, serverConfig().languages), search);
  const server = startProcess(argv, box.ws, box.env);
  try {
    const { ready, request, notify } = lspChannel(server, box.ws, {});
    await ready;
    for (const path of new Set(symbols.map((symbol) => symbol.path)))
      notify("textDocument/didOpen", {
        textDocument: { uri: uriOf(box.path(path)), languageId: "typescript", version: 1, text: box.get(path) },
      });
    async function bare(round) {
      const { name, path, line } = symbols.at(round % symbols.length);
      const position = { line: line - 1, character: box.get(path).split("\n")[line - 1].search(`\\b${name}\\b`) };
      const params = { textDocument: { uri: uriOf(box.path(path)) }, position, context: { includeDeclaration: true } };
      assert((await request("textDocument/references", params)).length);
    }
    const sides = { Belay: (round) => referencesOf(chat, symbols.at(round % symbols.length)), "the bare server": bare };
    await bare(0);
    yield comparison(
      `references of a name not yet asked for, ${title}`,
      await inTurn(sides, { rounds: symbols.length, warmUp: 0 }),
      1.5,
    );
    yield comparison(
      `references of a name asked for before, ${title}`,
      await inTurn(sides, { rounds: 3 * symbols.length, warmUp: 0 }),
      1.5,
    );
  } finally {
    server.stop("was measured");
  }
}

async function* measure(repository) {
  const { box, chat } = await openProject(undefined, {}, { prepare: (fresh) => copyInto(fresh, repository) });
  try {
    const [symbols, before] = [await commonSymbols(box, repository.sources), errorPlaces(box, repository.check)];
    const [coldMs, cold] = await timed(() => referencesOf(chat, symbols[0]));
    const title = `${basename(repository.name)}, ${/^by type \((.*)\)/.exec(cold.field("matched"))?.[1] ?? assert.fail(cold.text)}`;
    yield figure(`first references, ${title}`, coldMs, "ms");
    if (repository.server === "7") yield* besideBareServer(box, chat, symbols.slice(1, 11), title);
    await chat.map({ operation: "diagnostics", path: symbols[0].path });
    const settled = placesIn(await referencesOf(chat, symbols[0]));
    yield figure(
      `rows that the first answer lacked, ${title}`,
      new Set(settled).difference(new Set(placesIn(cold))).size,
      "rows",
      0,
    );

    const [unchecked, times] = [new Set(), []];
    let refusals = 0;
    for (const { name, path, line } of symbols) {
      if (times.length === RENAMES) break;
      const [ms, reply] = await timed(() =>
        patiently(() => chat.edit({ file_path: `${path}:${line}`, symbol: name, new_name: `${name}Renamed` })),
      );
      if (process.env.BELAY_BENCH_VERBOSE)
        console.log(`${Math.round(ms)} ms: ${reply.text.replace(/^(.{250}).+/gm, "$1…")}`);
      if (reply.isError) refusals++;
      else times.push(ms);
      for (const place of uncheckedIn(reply)) unchecked.add(place);
    }
    const fresh = [...errorPlaces(box, repository.check)].filter(([place]) => !before.has(place));
    const silent = fresh.filter(([place]) => !unchecked.has(place));
    for (const [, row] of silent) console.log(`Not listed as unchecked: ${row.slice(0, 250)}`);
    assert.equal(times.length, RENAMES);
    yield figure(`a rename, median of ${RENAMES} (${refusals} more refused), ${title}`, median(times), "ms");
    yield figure(`lines listed as unchecked, ${title}`, unchecked.size, "lines");
    yield figure(`new compiler errors on lines so listed, ${title}`, fresh.length - silent.length, "lines");
    yield figure(`new compiler errors elsewhere, ${title}`, silent.length, "lines", 0);
  } finally {
    await box.close();
  }
}

export async function* suite() {
  for (const repository of REPOSITORIES) yield* measure(repository);
}
