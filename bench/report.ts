// Turns a suite's rows into Markdown: a full table for the terminal, and a selection for docs/performance.md.
import { cpus, release, totalmem, type } from "node:os";
import { VERSIONS } from "./peers.ts";

/** Past this many, the sides share one column. */
const MOST_COLUMNS = 5;

/** Three significant digits, but whole numbers stay whole. */
export const number = (value) =>
  value.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

export const amount = (value, unit) => `${number(value)} ${unit}`.trim();

function cell({ median, p99, note }, unit) {
  const aside = note ?? (p99 === undefined ? "" : number(p99));
  return aside ? `${amount(median, unit)} (${aside})` : amount(median, unit);
}

const sidesOf = ({ sides, value }) => sides ?? [{ name: "Belay", median: value }];

const verdict = ({ goal, met }) => (goal === undefined ? "" : `≤ ${number(goal)}: ${met ? "met" : "**missed**"}`);

function padded(lines) {
  const kept = lines[0].map((_, at) => at).filter((at) => lines.slice(1).some((line) => line[at]));
  const widths = kept.map((at) => Math.max(...lines.map((line) => line[at].length)));
  const [head, ...body] = lines.map((line) => kept.map((at, column) => line[at].padEnd(widths[column])));
  return [head, widths.map((width) => "-".repeat(width)), ...body].map((line) => `| ${line.join(" | ")} |`).join("\n");
}

export function table(rows) {
  const names = [...new Set(rows.flatMap(({ sides = [] }) => sides.map(({ name }) => name)))];
  const isPeers = names.length <= MOST_COLUMNS && rows.every(({ sides }) => !sides || sides[0].name === "Belay");
  const others = isPeers ? names.slice(1) : ["Beside"];
  const line = (row) => {
    const [ours, ...theirs] = sidesOf(row);
    const named = (side) => (/^belay$/i.test(side.name) ? "" : `${side.name}: `) + cell(side, row.unit);
    const column = (name) => theirs.filter((side) => side.name === name).map((side) => cell(side, row.unit));
    const beside = isPeers ? others.map((name) => column(name).join()) : [theirs.map(named).join("; ")];
    const ratio = row.sides ? number(row.ratio) : "";
    return [row.title, named(ours), ...beside, ratio, verdict(row)].map((text) => text.replaceAll("|", "\\|"));
  };
  return padded([["Measure", "Belay", ...others, "Ratio", "Goal"], ...rows.map(line)]);
}

const versionOf = (program) => /\d+(\.\d+)+/.exec(Bun.spawnSync([program, "--version"]).stdout.toString())?.[0];

/** The hardware and versions. The page says them once, for all of its figures. */
export function machine() {
  const hardware = `${cpus().length} × ${cpus()[0].model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${type()} ${/^[\d.]*\d/.exec(release())[0]}`;
  const peers = Object.entries(VERSIONS).map(([name, version]) => `${name} ${version}`);
  return `${hardware}, ${system}; ${[`Bun ${Bun.version}`, `Node ${versionOf("node")}`, ...peers].join(", ")}.`;
}

/** The rows that the page shows even when they meet their goals. For any other suite, that is its first row. */
const HEADLINES = {
  tasks: /^\*\*/,
  shell: /^`echo hi`$|3000 MB/,
  syntax: /\.ts /,
  net: /^`echo hi`|^Added/,
  checkpoints: /^What checkpoints add|^First snapshot|^The disk space/,
  search: /literal, \d/,
  documents: /^A PDF as text/,
  codemap: /^references, |^first (folder )?outline|^all parsed/,
  growth: /^Edit 20 files.*time/,
  page: /^Open|^Longest freeze/,
  soak: /^Wrong replies|^Damaged|^Memory of (the server|its guardians)/,
  types: /^references of a name|^an edit/,
};

const medianOf = ({ median }, unit) => amount(median, unit);
const markdownRow = (cells) => `| ${cells.map((text) => text.replaceAll("|", "\\|")).join(" | ")} |`;

function goalOf({ goal, met, sides, unit }) {
  if (goal === undefined) return "";
  return (sides ? `${number(goal)}×` : amount(goal, unit)) + (met ? "" : ", **missed**");
}

/** A column for each server, with medians only. */
export function peersTable(rows) {
  const names = [...new Set(rows.flatMap(({ sides = [] }) => sides.map(({ name }) => name)))];
  const line = (row) => {
    const cells = names.map((name) => sidesOf(row).find((side) => side.name === name));
    return [row.title, ...cells.map((side) => (side ? medianOf(side, row.unit) : "")), goalOf(row)];
  };
  const head = ["Measure", ...names, "Goal"];
  return [markdownRow(head), `|${"---|".repeat(head.length)}`, ...rows.map(line).map(markdownRow)].join("\n");
}

/** A suite's headline rows and its missed goals. Of a measure that misses at several sizes, the first is shown. */
export function summaryRows(suite, rows) {
  const measureOf = ({ title }) => title.replace(/, \d.*/, "");
  const missed = rows.filter(({ met }) => met === false);
  const isFirstMiss = (row) => row === missed.find((other) => measureOf(other) === measureOf(row));
  const headlines = rows.filter(({ title }) => HEADLINES[suite]?.test(title));
  const shown = rows.filter((row) => (headlines.length ? headlines : [rows[0]]).includes(row) || isFirstMiss(row));
  const goals = rows.filter(({ goal }) => goal !== undefined).length;
  return shown.map((row, index) => {
    const [ours, ...others] = sidesOf(row);
    const [best] = others.toSorted((a, b) => a.median - b.median);
    const result = medianOf(ours, row.unit) + (best ? `, ${number(row.ratio)}× ${best.name}` : "");
    return markdownRow([
      index ? suite : `${suite} (${goals - missed.length}/${goals})`,
      row.title,
      result,
      goalOf(row),
    ]);
  });
}

/** `page` with the text between the markers called `name` changed by `change`. */
export function withSection(page, name, change) {
  const [open, close] = [`<!--${name}-->\n`, `\n<!--/${name}-->`];
  const [from, to] = [page.indexOf(open), page.indexOf(close)];
  if (from < 0 || to < from) throw new Error(`The page has no markers for ${name}.`);
  return page.slice(0, from + open.length) + change(page.slice(from + open.length, to)) + page.slice(to);
}

/** `page` with the suite's results in place of its earlier ones. A new suite goes at the end of the table. */
export function withResults(page, suite, rows) {
  if (suite === "peers") return withSection(page, "peers", () => peersTable(rows));
  return withSection(page, "suites", (text) => {
    const lines = text.split("\n");
    const isOwn = (line) => line.startsWith(`| ${suite} `);
    const at = lines.some(isOwn) ? lines.findIndex(isOwn) : lines.length;
    return lines
      .filter((line) => !isOwn(line))
      .toSpliced(at, 0, ...summaryRows(suite, rows))
      .join("\n");
  });
}
