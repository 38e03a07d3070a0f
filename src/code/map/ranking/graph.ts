// The reference graph and PageRank over it. Files point at names and names at the files that define them, which
// keeps it linear in size even when a thousand files define `init` and a thousand use it.

import { forEachYielding } from "../../../runtime/yielding.ts";
import { amountIn, type FileSummary, indexOfKey, keyIn } from "../summary.ts";
import { MAX_SPECIFICITY } from "./weights.ts";

/** A file's links: the ids of names, and the fraction that goes to or comes from each. */
interface GraphLinks {
  starts: Uint32Array;
  names: Uint32Array;
  fractions: Float32Array;
}

export interface ReferenceGraph {
  files: { summary: FileSummary }[];
  nameCount: number;
  uses: GraphLinks;
  /** In the order of each file's `defines`. */
  defines: GraphLinks;
}

export interface Ranks {
  files: Float64Array;
  /** The rank that passes through each name. */
  names: Float64Array;
}

/** Every file has a link of this weight that leads nowhere, so a file with only weak links passes on little rank. */
const SINK_WEIGHT = 1;
/** Iteration stops once damping has reduced a walk to this fraction of its weight. */
const MIN_WALK_WEIGHT = 0.11;

function linksFor(files: ReferenceGraph["files"], table: "uses" | "defines"): GraphLinks {
  const size = files.reduce((sum, { summary }) => sum + summary[table].length, 0);
  return { starts: new Uint32Array(files.length + 1), names: new Uint32Array(size), fractions: new Float32Array(size) };
}

export async function buildGraph(files: ReferenceGraph["files"]): Promise<ReferenceGraph> {
  const [uses, defines] = [linksFor(files, "uses"), linksFor(files, "defines")];
  const ids = new Map<number, number>();
  const [total, strongest] = [new Float32Array(defines.names.length), new Float32Array(defines.names.length)];
  await forEachYielding(files, ({ summary }, file) => {
    let link = defines.starts[file] as number;
    for (const packed of summary.defines) {
      const [key, specificity] = [keyIn(packed) | 0, amountIn(packed)];
      const id = ids.get(key) ?? ids.size;
      ids.set(key, id);
      total[id] = (total[id] as number) + specificity;
      strongest[id] = Math.max(strongest[id] as number, specificity);
      defines.names[link] = id;
      defines.fractions[link++] = specificity;
    }
    defines.starts[file + 1] = link;
  });
  defines.names.forEach((id, link) => {
    defines.fractions[link] = (defines.fractions[link] as number) / (total[id] as number);
  });
  await forEachYielding(files, ({ summary }, file) => {
    const first = uses.starts[file] as number;
    let [link, sum] = [first, SINK_WEIGHT];
    for (const packed of summary.uses) {
      const id = ids.get(keyIn(packed) | 0);
      if (id === undefined) continue;
      // A name that many files define says little about any of them.
      const specificity = strongest[id] as number;
      const weight =
        (specificity / MAX_SPECIFICITY) * Math.sqrt((amountIn(packed) * specificity) / (total[id] as number));
      uses.names[link] = id;
      uses.fractions[link++] = weight;
      sum += weight;
    }
    for (let index = first; index < link; index++) uses.fractions[index] = (uses.fractions[index] as number) / sum;
    uses.starts[file + 1] = link;
  });
  return { files, nameCount: ids.size, uses, defines };
}

/** How many names of other files a file uses. */
export const linkCount = ({ uses }: ReferenceGraph, file: number): number =>
  (uses.starts[file + 1] as number) - (uses.starts[file] as number);

/** A file with less than this fraction of the average rank passes none on, which skips most of the graph. */
const NEGLIGIBLE = 1e-3;

function spread({ starts, names, fractions }: GraphLinks, mass: Float64Array, into: Float64Array): void {
  const floor = NEGLIGIBLE / mass.length;
  for (let file = 0; file < mass.length; file++) {
    const amount = mass[file] as number;
    if (amount < floor) continue;
    for (let link = starts[file] as number, end = starts[file + 1] as number; link < end; link++) {
      const name = names[link] as number;
      into[name] = (into[name] as number) + amount * (fractions[link] as number);
    }
  }
}

function collect(
  { starts, names, fractions }: GraphLinks,
  flow: Float64Array,
  damping: number,
  into: Float64Array,
): void {
  for (let file = 0; file < into.length; file++) {
    let sum = 0;
    for (let link = starts[file] as number, end = starts[file + 1] as number; link < end; link++) {
      sum += (flow[names[link] as number] as number) * (fractions[link] as number);
    }
    into[file] = damping * sum;
  }
}

function addTo(sums: Float64Array, values: Float64Array): void {
  for (let index = 0; index < sums.length; index++) sums[index] = (sums[index] as number) + (values[index] as number);
}

/** Personalised PageRank, as the sum of walks of every length that start from the files in proportion to `seeds`. */
export async function pageRank(graph: ReferenceGraph, seeds: Float64Array, damping: number): Promise<Ranks> {
  const sum = seeds.reduce((a, b) => a + b, 0) || 1;
  const [mass, flow] = [seeds.map((seed) => seed / sum), new Float64Array(graph.nameCount)];
  const ranks = { files: mass.slice(), names: new Float64Array(graph.nameCount) };
  await forEachYielding(Array(Math.ceil(Math.log(MIN_WALK_WEIGHT) / Math.log(damping))), () => {
    spread(graph.uses, mass, flow.fill(0));
    collect(graph.defines, flow, damping, mass);
    addTo(ranks.names, flow);
    addTo(ranks.files, mass);
  });
  return ranks;
}

/** The part of a file's rank that came through one of its names. */
export function inflow(graph: ReferenceGraph, ranks: Ranks, file: number, key: number): number {
  const index = indexOfKey((graph.files[file] as ReferenceGraph["files"][0]).summary.defines, key);
  if (index < 0) return 0;
  const link = (graph.defines.starts[file] as number) + index;
  return (ranks.names[graph.defines.names[link] as number] as number) * (graph.defines.fractions[link] as number);
}
