// The command line. Each subcommand is one file that defines its own arguments.
import { Command } from "commander";
import { VERSION } from "../runtime/self.ts";

type SubcommandModule = { define(program: Command, wholeProgram: () => Promise<Command>): void };

const SUBCOMMANDS: Record<string, () => Promise<SubcommandModule>> = {
  serve: () => import("./serve.ts"),
  list: () => import("./list.ts"),
  attach: () => import("./attach.ts"),
  kill: () => import("./kill.ts"),
  log: () => import("./log.ts"),
  diff: () => import("./diff.ts"),
  undo: () => import("./undo.ts"),
  ui: () => import("./ui.ts"),
  approve: () => import("./approve.ts"),
  clients: () => import("./clients.ts"),
  tasks: () => import("./tasks.ts"),
  install: () => import("./install.ts"),
  doctor: () => import("./doctor.ts"),
  token: () => import("./token.ts"),
  completions: () => import("./completions.ts"),
};

export async function buildProgram(names: string[] = Object.keys(SUBCOMMANDS)): Promise<Command> {
  const program = new Command("belay")
    .description("An MCP server that gives a chat client a real terminal, safe edits, a code map and undo.")
    .version(VERSION)
    .addHelpText("after", "\nPlain `belay` is `belay serve`, and takes its flags. To begin: belay install <client>");
  for (const name of names) (await SUBCOMMANDS[name]?.())?.define(program, buildProgram);
  return program;
}

export async function run(argv: string[]): Promise<void> {
  const [first] = argv;
  const serving = first === undefined || (first.startsWith("-") && !["-h", "--help"].includes(first));
  const words = serving ? ["serve", ...argv] : argv;
  const program = await buildProgram(Object.hasOwn(SUBCOMMANDS, words[0] ?? "") ? words.slice(0, 1) : undefined);
  try {
    await program.parseAsync(words, { from: "user" });
  } finally {
    // A server tells the model instead, with its next reply.
    if (words[0] !== "serve") {
      const { takeDamageReports } = await import("../store/database.ts");
      for (const report of takeDamageReports()) console.error(`belay: ${report}`);
    }
  }
}
