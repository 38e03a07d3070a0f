import { Argument, type Command } from "commander";
import { COMPLETIONS } from "../setup/completions.ts";
import { usageOf } from "../setup/usage.ts";

/** `program` may hold only this subcommand. */
export function define(program: Command, wholeProgram: () => Promise<Command>): void {
  program
    .command("completions")
    .description("print the completion script for a shell")
    .addArgument(new Argument("<shell>", "the shell to complete in").choices(Object.keys(COMPLETIONS)))
    .action(async (shell: keyof typeof COMPLETIONS) => {
      process.stdout.write(COMPLETIONS[shell](usageOf(await wholeProgram())));
    });
}
