// bun run bench [suite ...]: each file of suites/ is an async generator of the rows of one table.
import { loadavg } from "node:os";
import { basename, join } from "node:path";
import { Argument, program } from "commander";
import { closeBoxes } from "../test/support/box.ts";
import { chart } from "./chart.ts";
import { addPeer } from "./peers.ts";
import { machine, table, withResults, withSection } from "./report.ts";

const PAGE = join(import.meta.dir, "../docs/performance.md");
const CHART = join(import.meta.dir, "../docs/performance.svg");
const USUAL = [...new Bun.Glob("suites/*.ts").scanSync(import.meta.dir)].map((file) => basename(file, ".ts")).sort();

const MACHINE = machine();

async function writeResults(name, rows) {
  const page = withSection(await Bun.file(PAGE).text(), "machine", (earlier) => {
    if (earlier !== MACHINE) console.warn(`Run every suite again. The page's other figures are from ${earlier}`);
    return MACHINE;
  });
  await Bun.write(PAGE, withResults(page, name, rows));
}

async function measure(name, write) {
  const { suite } = await import(name === "soak" ? "./soak/index.ts" : `./suites/${name}.ts`);
  const [rows, start] = [[], performance.now()];
  console.log(`\n## ${name}\n`);
  try {
    for await (const row of suite()) rows.push(row);
  } catch (error) {
    if (rows.length) console.log(table(rows));
    throw error;
  }
  console.log(`${table(rows)}\n\nTook ${Math.round((performance.now() - start) / 1000)} s.`);
  if (write) await writeResults(name, rows);
  if (write && name === "peers") await Bun.write(CHART, chart(rows));
  return rows;
}

program
  .name("bun run bench")
  .addArgument(new Argument("[suite...]", "default: all but soak").choices([...USUAL, "soak"]))
  .option("--write", "put the main rows and the missed goals in docs/performance.md, and draw its chart")
  .option("--wcgw <command>", "also measure the wcgw that this shell command starts")
  .option("--winx <command>", "also measure the Winx that this shell command starts")
  .parse();
const { write, wcgw, winx } = program.opts();
if (wcgw) addPeer("wcgw", wcgw);
if (winx) addPeer("Winx", winx);

// Guardians are detached, so they would outlive an interrupted run.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => closeBoxes().then(() => process.exit(1)));

console.log(`${MACHINE} Load ${loadavg()[0].toFixed(1)}.`);
const goals = [];
for (const name of program.args.length ? program.args : USUAL) {
  try {
    const rows = await measure(name, write);
    goals.push(...rows.filter(({ goal }) => goal !== undefined).map((row) => ({ ...row, name })));
  } catch (error) {
    console.error(`The ${name} suite failed, and its table stays as it was:`, error);
    process.exitCode = 1;
  } finally {
    await closeBoxes();
  }
}
const missed = goals.filter(({ met }) => !met);
console.log(`\n${goals.length - missed.length} of ${goals.length} goals met.`);
for (const { name, title } of missed) console.log(`Missed in ${name}: ${title}`);
