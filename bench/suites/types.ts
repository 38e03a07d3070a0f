// Renames in real repositories, judged by their compilers, and a warm answer's time beside the bare server's.
// BELAY_BENCH_REPOSITORIES names a folder with the clones that repositories.txt lists for this suite. Without it, only
// a copy of Belay's own source is used. The servers are those of test/types/install.sh. BELAY_BENCH_RENAMES=0
// leaves out the renames, which take many minutes. BELAY_BENCH_RELEASE names an earlier executable to time an edit against.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { outlineOf } from "../../src/code/map/symbols.ts";
import { uriOf } from "../../src/code/servers/document.ts";
import { findServer } from "../../src/code/servers/find.ts";
import { lspChannel } from "../../src/code/servers/lsp.ts";
import { startProcess } from "../../src/code/servers/process.ts";
import { extensionOf, languageFor, serverConfig } from "../../src/code/servers/table.ts";
import { walk } from "../../src/workspace/walk.ts";
import { placesIn } from "../../test/codemap/map.ts";
import { executable, makeBox } from "../../test/support/box.ts";
import { ok } from "../../test/support/checks.ts";
import { install, openProject, PROGRAMS, patiently, TYPESCRIPT } from "../../test/types/servers.ts";
import { comparison, figure, inTurn, median, timed } from "../measure.ts";
import { source } from "../source.ts";

const RENAMES = Number(process.env.BELAY_BENCH_RENAMES ?? 20);
const RELEASE = process.env.BELAY_BENCH_RELEASE;
const NAMES = 20;
const VERBOSE = process.env.BELAY_BENCH_VERBOSE;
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

/**
 * Both sides are asked the same names in the same order. A server searches only the projects of its open files, so the
 * bare one is also given the files that have the name, and must find as many lines. Finding those files is not timed.
 */
async function* besideBareServer(box, chat, [first, ...symbols], title) {
  const file = box.path(first.path);
  const search = { workspace: box.ws, env: box.env, trustsProject: true };
  const language = languageFor(file, serverConfig().languages);
  // Belay's server has no network. Without npm, this one downloads no types either.
  const server = startProcess(findServer(file, language, search).argv, box.ws, { ...box.env, PATH: box.home });
  try {
    const { ready, request, notify } = lspChannel(server, box.ws, {});
    const paths = (await walk(box.ws, { skipDependencies: true })).files.filter(
      (path) => language.ids[extensionOf(path)],
    );
    const [texts, opened, lines] = [new Map(paths.map((path) => [path, box.get(path)])), new Set(), new Map()];
    async function bare({ name, path, line }) {
      const word = new RegExp(`\\b${name}\\b`);
      const unopened = [...texts].filter(([other, text]) => !opened.has(other) && word.test(text));
      const position = { line: line - 1, character: texts.get(path).split("\n")[line - 1].search(word) };
      const params = { textDocument: { uri: uriOf(box.path(path)) }, position, context: { includeDeclaration: true } };
      const [ms, found] = await timed(() => {
        for (const [other, text] of unopened) {
          const textDocument = {
            uri: uriOf(box.path(other)),
            languageId: language.ids[extensionOf(other)],
            version: 1,
            text,
          };
          notify("textDocument/didOpen", { textDocument });
          opened.add(other);
        }
        return request("textDocument/references", params);
      });
      assert(lines.get(name) >= new Set(found.map(({ uri, range }) => uri + range.start.line)).size, name);
      return ms;
    }
    async function ours(symbol) {
      const reply = await referencesOf(chat, symbol);
      assert.match(reply.field("matched"), /^by type/);
      lines.set(
        symbol.name,
        placesIn(reply).length + Number(/^([\d,]+) more row/m.exec(reply.text)?.[1].replaceAll(",", "") ?? 0),
      );
    }
    await ready;
    await ours(first);
    await bare(first);
    const symbolOf = (round) => symbols[round % symbols.length];
    const sides = { Belay: (round) => ours(symbolOf(round)), "the bare server": (round) => bare(symbolOf(round)) };
    for (const what of ["not yet asked for", "asked for before"]) {
      const samples = await inTurn(sides, { rounds: symbols.length, warmUp: 0 });
      if (VERBOSE) for (const all of Object.values(samples)) console.log(all.map((ms) => ms.toFixed(0)).join(" "));
      yield comparison(`references of a name ${what}, ${title}`, samples, 1.5);
    }
  } finally {
    server.stop("was measured");
  }
}

/** The same one-line edit of a TypeScript project, in which no question has started a server. */
async function* editBesideRelease() {
  const boxes = [makeBox(), makeBox()];
  try {
    const sides = {};
    for (const [index, [name, program]] of [
      ["Belay", executable],
      ["the release", RELEASE],
    ].entries()) {
      const box = boxes[index];
      box.put("tsconfig.json", "{}");
      box.put("a.ts", `${source(1000)}export const round = 0;\n`);
      install(box, "7");
      const chat = await box.serve([], { argv: [program] });
      ok(await chat.initialize({ any_workspace_path: box.ws }));
      ok(await chat.read("a.ts"));
      let round = 0;
      sides[name] = async () =>
        ok(await chat.edit({ file_path: "a.ts", search: `round = ${round};`, replace: `round = ${++round};` }));
    }
    yield comparison("an edit while no language server runs", await inTurn(sides, { rounds: 300 }), 1);
  } finally {
    for (const box of boxes) await box.close();
  }
}

async function* measure(repository) {
  const { box, chat } = await openProject(undefined, {}, { prepare: (fresh) => copyInto(fresh, repository) });
  try {
    const symbols = await commonSymbols(box, repository.sources);
    const [coldMs, cold] = await timed(() => referencesOf(chat, symbols[0]));
    const title = `${basename(repository.name)}, ${/^by type \((.*)\)/.exec(cold.field("matched"))?.[1] ?? assert.fail(cold.text)}`;
    yield figure(`first references, ${title}`, coldMs, "ms");
    if (repository.server === "7") yield* besideBareServer(box, chat, symbols.slice(0, 1 + NAMES), title);
    // A change makes Belay ask again, and the errors come only once the server has loaded the project.
    box.put(symbols[0].path, `${box.get(symbols[0].path)}\n`);
    await chat.map({ operation: "diagnostics", path: symbols[0].path });
    const settled = placesIn(await referencesOf(chat, symbols[0]));
    yield figure(
      `rows that the first answer lacked, ${title}`,
      new Set(settled).difference(new Set(placesIn(cold))).size,
      "rows",
      0,
    );

    if (!RENAMES) return;
    const [before, unchecked, times] = [errorPlaces(box, repository.check), new Set(), []];
    let refusals = 0;
    for (const { name, path, line } of symbols) {
      if (times.length === RENAMES) break;
      const [ms, reply] = await timed(() =>
        patiently(() => chat.edit({ file_path: `${path}:${line}`, symbol: name, new_name: `${name}Renamed` })),
      );
      if (VERBOSE) console.log(`${Math.round(ms)} ms: ${reply.text.replace(/^(.{250}).+/gm, "$1…")}`);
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
  if (RELEASE) yield* editBesideRelease();
  for (const repository of REPOSITORIES) yield* measure(repository);
}
