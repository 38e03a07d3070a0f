import { resolve } from "node:path";
import { Argument, Command, Option } from "commander";
import { Refusal } from "../runtime/refusal.ts";
import { CLIENTS, type Client, type ClientName } from "../setup/clients.ts";
import { localHost, windowsHost, wslDistribution } from "../setup/host.ts";
import { addEntry, entryText, removeEntry } from "../setup/install.ts";
import { launchThroughWsl, localLaunch } from "../setup/launch.ts";
import { valueKind } from "../setup/usage.ts";
import { define as defineServe } from "./serve.ts";

/** What a client fills in when it starts the server, such as `${workspaceFolder}`. */
const CLIENT_VARIABLE = /\$\{|\{env:/;

/**
 * A mistake in the flags would show only in the client's log, so they are checked now.
 * Relative paths are resolved, since the client starts the server in another folder.
 */
function checkedFlags(flags: string[]): string[] {
  const program = new Command("belay");
  defineServe(program);
  const serve = (program.commands[0] as Command).helpOption(false).action(() => {});
  for (const option of serve.options) {
    const parse = option.parseArg?.bind(option);
    if (parse) option.argParser((value, previous) => (CLIENT_VARIABLE.test(value) ? previous : parse(value, previous)));
  }
  if (serve.parse(flags, { from: "user" }).opts().http) {
    throw new Refusal("A client starts its own server on stdio, so leave out --http. For HTTP, see docs/remote.md.");
  }
  const settled = (flag: string | undefined, value: string): string => {
    const option = serve.options.find(({ long }) => long === flag);
    // `--shell zsh` is a name to look up.
    const isPath = option && valueKind(option.flags) && (flag !== "--shell" || value.includes("/"));
    return isPath && !/^[~/]/.test(value) && !CLIENT_VARIABLE.test(value) ? resolve(value) : value;
  };
  return flags.map((word, index) => {
    const [, flag, value = ""] = word.match(/^(--[^=]+)=(.*)$/s) ?? [];
    return flag ? `${flag}=${settled(flag, value)}` : settled(flags[index - 1], word);
  });
}

interface Options {
  print?: boolean;
  remove?: boolean;
  windows?: boolean;
}

function install(name: ClientName, flags: string[], options: Options): void {
  const client: Client = CLIENTS[name];
  if (options.windows && !wslDistribution()) throw new Refusal("--windows works only inside WSL.");
  const distribution = (options.windows ?? client.desktop) ? wslDistribution() : undefined;
  const local = localLaunch(checkedFlags(flags[0] === "serve" ? flags.slice(1) : flags));
  const launch = distribution ? launchThroughWsl(distribution, local) : local;
  if (options.print) {
    process.stdout.write(entryText(client, client.file(localHost()), launch));
    return;
  }
  const file = client.file(distribution ? windowsHost() : localHost());
  console.log((options.remove ? removeEntry(client, file) : addEntry(client, file, launch)).join("\n"));
  if (!options.remove && local.command.includes("/_npx/")) {
    console.log("This copy is in npx's cache, which may be cleared. Install belay-mcp globally and run this again.");
  }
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
    .option("--windows", "under WSL, the client runs on Windows (the default for desktop applications)")
    .option("--no-windows", "under WSL, the client runs inside the distribution")
    .showHelpAfterError("(flags for the server go after --, as in: belay install cursor -- --no-rc)")
    .action(install);
}
