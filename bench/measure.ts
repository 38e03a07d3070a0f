// Timing that stays fair on a busy machine: the sides take turns, and ratios are taken round by round.
import { readFileSync } from "node:fs";

export function percentile(values, fraction) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
}

export const median = (values) => percentile(values, 0.5);

/**
 * Times each side `rounds` times, in turn. A side is an async function that throws unless its result is right; one
 * that must leave out its own set-up returns the milliseconds to count. Gives the samples of each side, by name.
 */
export async function inTurn(sides, { rounds, warmUp = Math.ceil(rounds / 10) }) {
  const samples = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, side] of Object.entries(sides)) {
      const start = performance.now();
      const own = await side(round);
      if (round >= 0) samples[name].push(typeof own === "number" ? own : performance.now() - start);
    }
  }
  return samples;
}

/** A row of the report. The first side is Belay; `goal` is the most that its ratio to the best other side may be. */
export function comparison(title, samples, goal, unit = "ms") {
  const [ours, ...others] = Object.values(samples);
  const [best] = others.toSorted((a, b) => median(a) - median(b));
  const ratio = median(ours.map((value, round) => value / best[round]));
  const sides = Object.entries(samples).map(([name, all]) => ({
    name,
    median: median(all),
    p99: all.length > 1 ? percentile(all, 0.99) : undefined,
  }));
  return { title, unit, sides, ratio, goal, met: goal === undefined ? undefined : ratio <= goal };
}

/** A row with one figure, and the most that it may be. */
export function figure(title, value, unit, goal) {
  return { title, unit, value, goal, met: goal === undefined ? undefined : value <= goal };
}

/** The proportional set size of the given processes together, in MB. Linux only. */
export function pssMb(processes) {
  const kilobytes = ({ pid }) => {
    try {
      return Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
    } catch {
      return 0;
    }
  };
  return processes.reduce((sum, entry) => sum + kilobytes(entry), 0) / 1024;
}

/** The milliseconds that `work` takes, and its result. */
export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}
