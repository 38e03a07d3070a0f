// Turns a suite's rows into a Markdown table, padded so that it also reads well in a terminal.
import { cpus, release, totalmem, type } from "node:os";
import { VERSION } from "../src/runtime/self.ts";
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
    const [ours, ...theirs] = row.sides ?? [{ name: "Belay", median: row.value }];
    const named = (side) => (/^belay$/i.test(side.name) ? "" : `${side.name}: `) + cell(side, row.unit);
    const column = (name) => theirs.filter((side) => side.name === name).map((side) => cell(side, row.unit));
    const beside = isPeers ? others.map((name) => column(name).join()) : [theirs.map(named).join("; ")];
    const ratio = row.sides ? number(row.ratio) : "";
    return [row.title, named(ours), ...beside, ratio, verdict(row)].map((text) => text.replaceAll("|", "\\|"));
  };
  return padded([["Measure", "Belay", ...others, "Ratio", "Goal"], ...rows.map(line)]);
}

const versionOf = (program) => /\d+(\.\d+)+/.exec(Bun.spawnSync([program, "--version"]).stdout.toString())?.[0];

/** Where and with what the rows were measured. `load` is the load average from before the first suite. */
export function setting(rows, load) {
  const names = new Set(rows.flatMap(({ sides = [] }) => sides.map(({ name }) => name)));
  const peers = Object.entries(VERSIONS).flatMap(([name, version]) => (names.has(name) ? `${name} ${version}` : []));
  const machine = `${cpus().length} × ${cpus()[0].model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${type()} ${/^[\d.]*\d/.exec(release())[0]}`;
  const versions = [`Belay ${VERSION}`, `Bun ${Bun.version}`, ...peers];
  if (peers.length) versions.push(`Node ${versionOf("node")}`);
  return `${new Date().toISOString().slice(0, 10)}; ${machine}, ${system}, load ${load.toFixed(1)}; ${versions.join(", ")}.`;
}

/** `page` with `text` between the suite's markers. A suite that has none gets a section at the end. */
export function withTable(page, suite, text) {
  const [open, close] = [`<!-- bench ${suite} -->\n`, `<!-- end of ${suite} -->`];
  const [from, to] = [page.indexOf(open), page.indexOf(close)];
  if (from < 0 || to < from) return `${page}\n## ${suite}\n\n${open}${text}\n${close}\n`;
  return `${page.slice(0, from + open.length)}${text}\n${page.slice(to)}`;
}
