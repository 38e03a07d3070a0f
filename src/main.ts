// Picks the subcommand and loads only that.
import { messageOf } from "./runtime/refusal.ts";

const START_MS = 1000;

async function main(argv: string[]): Promise<void> {
  // These are started by Belay itself, often, and take no flags.
  if (argv[0] === "guardian") return (await import("./cli/guardian.ts")).run(argv.slice(1));
  if (argv[0] === "sandbox") return (await import("./cli/sandbox.ts")).run(argv.slice(1));
  if (argv[0] === "script") return (await import("./cli/script.ts")).run(argv.slice(1));
  if (argv[0] === "draw") return (await import("./cli/draw.ts")).run(argv.slice(1));
  if (argv[0] === "convert") return (await import("./files/documents/converter-process.ts")).run(argv.slice(1));
  return (await import("./cli/program.ts")).run(argv);
}

// The build delays JIT compilation, which during the start would only compile code that runs once. This ends the delay.
setTimeout(Bun.unsafe.setJITPolicy, START_MS, 1).unref();

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(`belay: ${messageOf(error)}`);
  process.exit(1);
});
