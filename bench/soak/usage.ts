// What Belay's processes and folders hold at one moment, and whether that grows. Linux only.
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { figure, median, pssMb } from "../measure.ts";
import { number } from "../report.ts";

/** Late in the run against early in it, once caches and workers have settled. */
const MOST_GROWTH = 1.25;

/** Files come and go while they are counted. */
function listing(folder, options) {
  try {
    return readdirSync(folder, options);
  } catch {
    return [];
  }
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const openFiles = (processes) => sum(processes.map(({ pid }) => listing(`/proc/${pid}/fd`).length));
/** A share of the executable's pages would rise and fall with the number of other processes, so those are left out. */
const ownMb = (processes) =>
  sum(processes.map(({ pid }) => Number(/^RssAnon:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]))) /
  1024;
const bytesIn = (folder, names) =>
  sum(names.map((name) => lstatSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0));

/** `spared` holds the server, the page and the guardians that are never killed, in which a leak has the whole run to show. */
export function sampleUsage(box, threads, spared) {
  const [all, state] = [box.processes(), `${box.home}/.local/state/belay`];
  const stored = (wanted) => bytesIn(state, listing(state, { recursive: true }).filter(wanted)) / 2 ** 20;
  return {
    steady: {
      "Memory of the server that is never killed (MB)": ownMb([spared.server]),
      "Memory of its guardians (MB)": ownMb(spared.guardians),
      "Memory of the page that is never killed (MB)": ownMb([spared.page]),
      "Memory of all processes (MB)": pssMb(all),
      "Open files of that server": openFiles([spared.server]),
      "Open files of its guardians": openFiles(spared.guardians),
      "Open files of that page": openFiles([spared.page]),
      Processes: all.length,
      "Files in the runtime folder": listing(box.env.XDG_RUNTIME_DIR, { recursive: true }).length,
    },
    bounded: [
      [
        "Largest temp folder",
        Math.max(...threads.map(({ outside }) => bytesIn(outside, listing(outside)))) / 2 ** 20,
        256,
      ],
      ["Thread and read records", stored((name) => /^(threads|reads)\.db/.test(name)), 16],
      ["Undo store", stored((name) => name.startsWith("undo")), 1024],
      ["Activity log", stored((name) => name.startsWith("activity")), 8],
    ],
  };
}

/** The median of the last fifth of the samples over that of the second fifth, and the peaks of what has a limit. */
export function* usageRows(samples) {
  const fifth = Math.floor(samples.length / 5);
  for (const name of Object.keys(samples[0].steady)) {
    const values = samples.map(({ steady }) => steady[name]);
    const fifths = [0, 1, 2, 3]
      .map((n) => values.slice(n * fifth, (n + 1) * fifth))
      .concat([values.slice(-fifth)])
      .map(median);
    yield figure(
      `${name}, by fifths: ${fifths.map((value) => number(value)).join(", ")}`,
      fifths[4] / fifths[1],
      "×",
      MOST_GROWTH,
    );
  }
  for (const [index, [name, , limit]] of samples[0].bounded.entries()) {
    yield figure(`${name} at its peak`, Math.max(...samples.map(({ bounded }) => bounded[index][1])), "MiB", limit);
  }
}

/** Sockets that outlived their guardians, and anything in the workspaces that neither the soak nor a job put there. */
export function filesLeft(box, threads) {
  const sockets = listing(box.env.XDG_RUNTIME_DIR, { recursive: true }).filter((name) => name.endsWith(".sock"));
  const expected = new Set(
    threads.flatMap(({ folder, files }) => Object.keys(files).map((name) => join(folder, name))),
  );
  const found = [...new Bun.Glob("**").scanSync({ cwd: box.ws, dot: true, absolute: true })];
  return [...sockets, ...found.filter((path) => !expected.has(path) && !/\/(\.env|tsconfig\.json)$/.test(path))];
}
