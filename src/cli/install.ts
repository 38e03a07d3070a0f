import { Argument, type Command, Option } from "commander";
import { Refusal } from "../runtime/refusal.ts";
import { type ChatClient, CLIENTS, type ClientName } from "../setup/clients.ts";
import { localHost, windowsHost, wslDistribution } from "../setup/host.ts";
import { addEntry, entryText, nextSteps, removeEntry } from "../setup/install.ts";
import { launchThroughWsl, localLaunch } from "../setup/launch.ts";
import { flagFault, withAbsolutePaths } from "./flags/client-config.ts";

interface InstallOptions {
  print?: boolean;
  remove?: boolean;
  windows?: boolean;
}

function install(name: ClientName, flags: string[], options: InstallOptions): void {
  const client: ChatClient = CLIENTS[name];
  if (options.windows && !wslDistribution()) throw new Refusal("--windows works only inside WSL.");
  const distribution = (options.windows ?? client.desktop) ? wslDistribution() : undefined;
  const fault = options.remove ? undefined : flagFault(flags);
  if (fault) throw new Refusal(`Nothing was changed, since the server would refuse these flags: ${fault}`);
  const local = localLaunch(withAbsolutePaths(flags));
  const launch = distribution ? launchThroughWsl(distribution, local) : local;
  if (options.print) {
    const file = client.file(localHost());
    // Finding the Windows side's file needs interop, and --print is the way out where that is off.
    if (!distribution) console.error(`For ${file}:`);
    process.stdout.write(entryText(client, file, launch));
    return;
  }
  const host = distribution ? windowsHost() : localHost();
  const file = client.file(host);
  const report = options.remove
    ? removeEntry(client, file)
    : [...addEntry(client, file, launch), "", ...nextSteps(client, host)];
  console.log(report.join("\n"));
  if (!options.remove && local.command.includes("/_npx/")) {
    console.log("This copy is in npx's cache, which may be cleared. Install belay-mcp globally and run this again.");
  }
}

function hintFor(error: string): string {
  if (error.includes("missing required")) return `The clients are ${Object.keys(CLIENTS).join(", ")}.\n`;
  return error.includes("unknown option") ? "Flags for the server go after --: belay install cursor -- --no-rc\n" : "";
}

export function define(program: Command): void {
  program
    .command("install")
    .description("add Belay to a chat client's config")
    .usage("[options] <client> [-- flags]")
    .addArgument(new Argument("<client>", "the client to set up").choices(Object.keys(CLIENTS)))
    .argument("[flags...]", "flags for the server, after --")
    .option("--print", "show the entry and change nothing")
    .addOption(new Option("--remove", "take Belay's entry out").conflicts("print"))
    .option("--windows", "under WSL, the client runs on Windows (the default for claude-desktop, cursor and zed)")
    .option("--no-windows", "under WSL, the client runs inside the distribution")
    .configureOutput({ outputError: (message, write) => write(message + hintFor(message)) })
    .action(install);
}
