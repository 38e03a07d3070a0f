// Holds a trial to a cap on memory and time. A watchdog reads /proc and ends the box's processes by their ids, which
// needs no rights. An rlimit would not do, since Bun and WASM reserve far more address space than they use.
import { readFileSync } from "node:fs";

const LOOK_MS = 50;
const LOOKS_PER_LISTING = 6;

/** What the process holds apart from mapped files, which all of Belay's processes share. */
export function ownMb({ pid }) {
  try {
    return Number(/^RssAnon:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** Gives what `work` gives, and the most that the box's processes held together. Past a cap, it closes the box and throws. */
export async function underCap(box, { mb, seconds }, work) {
  const { promise: broken, reject } = Promise.withResolvers();
  const deadline = Date.now() + 1000 * seconds;
  let [processes, looks, peak] = [[], 0, 0];
  function look() {
    if (looks++ % LOOKS_PER_LISTING === 0) processes = box.processes();
    peak = Math.max(
      peak,
      processes.reduce((sum, one) => sum + ownMb(one), 0),
    );
    if (peak > mb) reject(new Error(`it took over ${mb} MB, and was killed`));
    else if (Date.now() > deadline) reject(new Error(`it took over ${seconds} s, and was killed`));
  }
  const watchdog = setInterval(look, LOOK_MS);
  try {
    const result = await Promise.race([work(), broken]);
    looks = 0;
    look();
    return await Promise.race([broken, { result, peak }]);
  } finally {
    clearInterval(watchdog);
    await box.close();
  }
}
