// The reference graph and PageRank over it. Files point at names and names at the files that define them, which
// keeps it linear in size even when a thousand files define `init` and a thousand use it.

import { forEachYielding } from "../../runtime/yielding.ts";
import { amountIn, type Facts, indexOfKey, keyIn } from "./facts.ts";
import { STRONGEST_CLAIM } from "./weights.ts";

/** A file's links: the ids of names, and the fraction that goes to or comes from each. */
interface Links {
  starts: Uint32Array;
  names: Uint32Array;
  fractions: Float32Array;
}

export interface Graph {
  files: { facts: Facts }[];
  nameCount: number;
  uses: Links;
  /** In the order of each file's `defines`. */
  defines: Links;
}

export interface Ranks {
  files: Float64Array;
  /** What flows through each name. */
  names: Float64Array;
}

/** Weight that every file sends nowhere, so that one with only doubtful links does not pass on all that it has. */
const LEAK = 1;
/** Walks end at the length where damping has left this much of their weight. */
const FAINT = 0.11;

function linksFor(files: Graph["files"], table: "uses" | "defines"): Links {
  const size = files.reduce((sum, { facts }) => sum + facts[table].length, 0);
  return { starts: new Uint32Array(files.length + 1), names: new Uint32Array(size), fractions: new Float32Array(size) };
}

export async function buildGraph(files: Graph["files"]): Promise<Graph> {
  const [uses, defines] = [linksFor(files, "uses"), linksFor(files, "defines")];
  const ids = new Map<number, number>();
  const [total, strongest] = [new Float32Array(defines.names.length), new Float32Array(defines.names.length)];
  await forEachYielding(files, ({ facts }, file) => {
    let link = defines.starts[file] as number;
    for (const packed of facts.defines) {
      const [key, claim] = [keyIn(packed) | 0, amountIn(packed)];
      const id = ids.get(key) ?? ids.size;
      ids.set(key, id);
      total[id] = (total[id] as number) + claim;
      strongest[id] = Math.max(strongest[id] as number, claim);
      defines.names[link] = id;
      defines.fractions[link++] = claim;
    }
    defines.starts[file + 1] = link;
  });
  defines.names.forEach((id, link) => {
    defines.fractions[link] = (defines.fractions[link] as number) / (total[id] as number);
  });
  await forEachYielding(files, ({ facts }, file) => {
    const first = uses.starts[file] as number;
    let [link, sum] = [first, LEAK];
    for (const packed of facts.uses) {
      const id = ids.get(keyIn(packed) | 0);
      if (id === undefined) continue;
      // A name that many files define says little about any of them.
      const claim = strongest[id] as number;
      const weight = (claim / STRONGEST_CLAIM) * Math.sqrt((amountIn(packed) * claim) / (total[id] as number));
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
export const linkCount = ({ uses }: Graph, file: number): number =>
  (uses.starts[file + 1] as number) - (uses.starts[file] as number);

/** Less than this is not passed on, which spares a personalised walk most of the graph. */
const NEGLIGIBLE = 1e-3;

function spread({ starts, names, fractions }: Links, mass: Float64Array, into: Float64Array): void {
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

function collect({ starts, names, fractions }: Links, flow: Float64Array, damping: number, into: Float64Array): void {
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
export async function pageRank(graph: Graph, seeds: Float64Array, damping: number): Promise<Ranks> {
  const sum = seeds.reduce((a, b) => a + b, 0) || 1;
  const [mass, flow] = [seeds.map((seed) => seed / sum), new Float64Array(graph.nameCount)];
  const ranks = { files: mass.slice(), names: new Float64Array(graph.nameCount) };
  await forEachYielding(Array(Math.ceil(Math.log(FAINT) / Math.log(damping))), () => {
    spread(graph.uses, mass, flow.fill(0));
    collect(graph.defines, flow, damping, mass);
    addTo(ranks.names, flow);
    addTo(ranks.files, mass);
  });
  return ranks;
}

/** The part of a file's rank that came through one of its names. */
export function inflow(graph: Graph, ranks: Ranks, file: number, key: number): number {
  const index = indexOfKey((graph.files[file] as Graph["files"][0]).facts.defines, key);
  if (index < 0) return 0;
  const link = (graph.defines.starts[file] as number) + index;
  return (ranks.names[graph.defines.names[link] as number] as number) * (graph.defines.fractions[link] as number);
}
