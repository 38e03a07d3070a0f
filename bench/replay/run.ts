// bun bench/replay/run.ts [--commits N] REPOSITORY...
// Replays real commits through the built executable. Fails on a wrong result or a missed goal.
import { rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { syntaxOf } from "../../src/code/syntax/detect.ts";
import { makeBox } from "../../test/support/box.ts";
import { broken } from "./breaks.ts";
import { changesOf, expressible, linesOf, sampleCommits } from "./history.ts";
import { blocksOf, isUnique, MISTAKES } from "./mistakes.ts";
import { printReport, tally } from "./report.ts";

const { values, positionals: repositories } = parseArgs({
  options: { commits: { type: "string", default: "100" } },
  allowPositionals: true,
});
if (!repositories.length) throw new Error("usage: bun bench/replay/run.ts [--commits N] REPOSITORY...");

const box = makeBox();
const chat = await box.open();
let trials = 0;

/** Ranges that do not fit one reply are read one by one, following each cut. */
async function readAll(specs) {
  const { text } = await chat.read(...specs);
  if (specs.length > 1 && /^\[(Cut to fit|No room)/m.test(text)) for (const spec of specs) await readAll([spec]);
  else if (specs.length === 1) {
    const rest = /^\[Cut to fit; read on with (.*)\]$/m.exec(text)?.[1];
    if (rest) await readAll([rest]);
  }
}

/** Puts the parent's file in a new folder, reads it as a model would, and sends the edit. */
async function attempt({ path, before, after, hunks }) {
  const folder = `t${trials++}`;
  const file_path = box.path(`${folder}/${path}`);
  if (before) {
    box.put(file_path, before);
    await readAll(hunks.map(({ line, search }) => `${file_path}:${line}-${line + search.length - 1}`));
  }
  const entry = before ? { mode: "search_replace", content: blocksOf(hunks) } : { mode: "replace", content: after };
  const { isError, text } = await chat.edit({ file_path, ...entry });
  const result = box.has(file_path) ? box.get(file_path) : undefined;
  rmSync(box.path(folder), { recursive: true, force: true });
  const outcome = result !== (isError ? before : after) ? "wrong" : isError ? "refused" : "right";
  return { outcome, text, result, warned: /^syntax error/m.test(text) };
}

function note(what, { commit, path }, text) {
  console.error(`## ${what}: ${commit.slice(0, 10)} ${path}\n${text.slice(0, 700)}\n`);
}

function firstDifference(expected, actual = "") {
  const [ours, theirs] = [actual.split("\n"), expected.split("\n")];
  const row = ours.findIndex((line, at) => line !== theirs[at]);
  return `line ${row + 1} is ${JSON.stringify(ours[row])}, not ${JSON.stringify(theirs[row])}`;
}

async function replaySyntax(change, { outcome, warned, text }, counts) {
  const format = syntaxOf(change.path, change.after);
  if (!format || outcome !== "right") return;
  counts.add(["syntax", format], { valid: true, warned });
  if (warned) note("warning", change, text.slice(text.search(/^syntax error/m)));
  const damaged = change.before && (await broken(change, format));
  const reply = damaged && (await attempt(damaged));
  if (!reply || reply.outcome === "refused") return;
  if (!reply.warned)
    note(`missed (${damaged.kind})`, change, `${damaged.line} ${linesOf(damaged.after)[damaged.line - 1]}`);
  for (const key of [
    ["syntax", format],
    ["breaks", damaged.kind],
  ]) {
    counts.add(key, { broken: true, caught: reply.warned });
  }
}

async function replay(change, counts) {
  if (!change.before) return replaySyntax(change, await attempt(change), counts);
  if (!expressible(change)) return counts.add(["totals", "all"], { inexpressible: true });
  for (const [name, { apply, key, refusable }] of Object.entries(MISTAKES)) {
    const mistaken = apply(change);
    if (!mistaken) continue;
    const reply = await attempt(mistaken);
    const unique = isUnique(change, key);
    const [applied, wrong] = [reply.outcome === "right", reply.outcome === "wrong"];
    counts.add(["mistakes", name], { edits: true, unique, applied: unique && applied, wrong });
    if (!refusable) counts.add(["totals", "all"], { unique, applied: unique && applied });
    if (wrong) counts.add(["totals", "all"], { wrong });
    if (wrong) note(`wrong (${name})`, change, `${firstDifference(mistaken.after, reply.result)}\n${reply.text}`);
    else if (unique && !applied && !refusable) note(`refused (${name})`, change, reply.text);
    if (name === "none") await replaySyntax(change, reply, counts);
  }
}

try {
  const counts = tally();
  for (const repository of repositories) {
    console.error(`# ${repository}`);
    for (const commit of sampleCommits(repository, Number(values.commits))) {
      const changes = changesOf(repository, commit);
      counts.add(["totals", "all"], { commits: changes.length > 0 });
      for (const change of changes) await replay(change, counts);
    }
  }
  process.exitCode = printReport(counts.tables) ? 0 : 1;
} finally {
  await box.close();
}
