// Usage: bun test/fuzz/run.ts [--seconds 10] [--from 0] [target ...]
// Runs each target in a process of its own, and prints every kind of fault once. One input in fifty is large, to show
// work that grows faster than the input. A process that hangs or takes too much memory is ended. Linux only.
import { readFileSync, writeSync } from "node:fs";
import { parseArgs } from "node:util";
import { inputOf, isAccepted } from "./inputs.ts";
import { TARGETS } from "./targets.ts";

const LARGE = 100_000;
/** In seconds of CPU time, so that a busy machine raises no alarm. */
const [SLOW, HUNG] = [1.5, 6];
const MOST_MB = 1500;

const { values, positionals } = parseArgs({
  options: {
    seconds: { type: "string", default: "10" },
    from: { type: "string", default: "0" },
    until: { type: "string" },
  },
  allowPositionals: true,
});

const caseOf = (target, number) => inputOf(target, number, number % 50 === 49 ? LARGE : 0);
const cpuSeconds = ({ user, system } = process.cpuUsage()) => (user + system) / 1e6;

/** The child's side. It prints each input's number before trying it, and then any fault. */
async function tryInputs(target, from, until) {
  for (const seed of target.seeds) await isAccepted(target, seed);
  for (let number = from; Date.now() < until; number++) {
    writeSync(1, `${number}\n`);
    const [input, started] = [caseOf(target, number), cpuSeconds()];
    const fault = await isAccepted(target, input).then(
      () => cpuSeconds() - started > SLOW && `slow: ${(cpuSeconds() - started).toFixed(1)} s`,
      (error) => `${error.message.slice(0, 150)} ${error.stack.match(/src\/[^):]+:\d+/)?.[0] ?? ""}`,
    );
    if (fault) writeSync(1, `${JSON.stringify(fault)}\n`);
  }
  process.exit();
}

function usageOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);
  return { seconds: (fields[11] + fields[12]) / 100, mb: fields[21] / 256 };
}

/** Runs one child, and gives the number of the last input that it began. */
async function watch(name, from, until, report) {
  const args = [import.meta.path, name, "--from", String(from), "--until", String(until)];
  const child = Bun.spawn([process.execPath, ...args], { stdout: "pipe" });
  let [number, seen, rest, stopped] = [undefined, {}, "", ""];
  const watchdog = setInterval(() => {
    if (child.exitCode !== null || child.signalCode || number === undefined) return;
    const { seconds, mb } = usageOf(child.pid);
    if (seen.number !== number) seen = { number, seconds };
    stopped ||= mb > MOST_MB ? `over ${MOST_MB} MB` : seconds - seen.seconds > HUNG ? `hung for ${HUNG} s` : "";
    if (stopped) child.kill("SIGKILL");
  }, 50);
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith('"')) report(number, JSON.parse(line));
      else number = Number(line);
    }
  }
  clearInterval(watchdog);
  if (await child.exited) {
    if (number === undefined) throw new Error(`${name} fails on its own seeds`);
    report(number, stopped || "the process crashed");
  }
  return number ?? from;
}

async function fuzz(name) {
  const [kinds, from, until] = [new Set(), Number(values.from), Date.now() + 1000 * Number(values.seconds)];
  function report(number, fault) {
    const kind = fault.startsWith("slow") ? number : (fault.match(/src\/\S+$/)?.[0] ?? fault.slice(0, 30));
    if (kinds.has(kind)) return;
    kinds.add(kind);
    const short = caseOf(TARGETS[name], number).replace(/(.{1,90}?)\1{20,}/s, "«$1»×many");
    console.log(`${name} ${number}: ${fault}\n    ${JSON.stringify(short).slice(0, 600)}`);
    process.exitCode = 1;
  }
  let next = from;
  while (Date.now() < until) next = 1 + (await watch(name, next, until, report));
  console.log(`${name}: ${next - from} inputs, ${kinds.size} kinds of fault`);
}

if (values.until) await tryInputs(TARGETS[positionals[0]], Number(values.from), Number(values.until));
for (const name of positionals.length ? positionals : Object.keys(TARGETS)) await fuzz(name);
