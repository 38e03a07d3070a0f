import { fstatSync, statSync } from "node:fs";
import { type Command, InvalidArgumentError, type Option, type OptionValues } from "commander";
import { serveStdio } from "../mcp/stdio.ts";
import { Refusal } from "../runtime/refusal.ts";
import type { Settings } from "../runtime/settings.ts";
import { logError } from "../store/error-log.ts";
import { absolutePath, flag, numberFrom } from "./flags/flag.ts";
import { httpFlags, startHttp, TOKEN_VARIABLES } from "./flags/http.ts";
import { operatorPrincipal, policyFlags, policySettings } from "./flags/policy.ts";
import { undoFlags, undoSettings } from "./flags/undo.ts";

const AT_A_TERMINAL =
  "belay: waiting for an MCP client to write to stdin. A chat client starts Belay itself: " +
  "`belay install <client>` sets that up, and `belay --help` lists the rest. Ctrl-C quits.";

function folder(text: string): string {
  const path = absolutePath(text);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new InvalidArgumentError("No such folder.");
  return path;
}

function serverFlags(): Option[] {
  return [
    flag("--shell <path>", "the bash or zsh to run (default: $WINX_SHELL, $SHELL, then bash)"),
    flag("--workspace <dir>", "the workspace when the client names none").argParser(folder),
    flag("--no-rc", "start shells without your rc files"),
    flag("--max-tokens <count>", "the size of a reply (default: 24000 for ReadFiles, else 8000)").argParser(
      numberFrom(500),
    ),
    flag("--max-wait <seconds>", "the longest that a call waits for a command").argParser(numberFrom(1)).default(50),
    flag("--ephemeral", "end the shells when the server ends"),
    flag("--screen", "also offer each thread as a GNU screen session"),
    flag("--tools <set>", "which editing tools to advertise").choices(["belay", "wcgw"]).default("belay"),
  ];
}

function settingsFrom(options: OptionValues): Settings {
  const { WINX_SHELL, WINX_SERVER_INSTRUCTIONS, WCGW_SERVER_INSTRUCTIONS } = process.env;
  return {
    shell: options.shell ?? (WINX_SHELL || undefined),
    workspace: options.workspace,
    rc: options.rc,
    maxTokens: options.maxTokens && Math.floor(options.maxTokens),
    maxWaitSeconds: options.maxWait,
    ephemeral: Boolean(options.ephemeral),
    screen: Boolean(options.screen),
    tools: options.tools,
    instructions: WINX_SERVER_INSTRUCTIONS || WCGW_SERVER_INSTRUCTIONS || undefined,
    secretVariables: TOKEN_VARIABLES,
    ...undoSettings(options),
    ...policySettings(options),
  };
}

/** An uncaught error in one call must not end the server for all the others. `belay doctor` shows the error. */
function survive(): void {
  for (const event of ["unhandledRejection", "uncaughtException"]) {
    process.on(event, (error) => {
      console.error("belay: carrying on after an unexpected error:", error);
      logError("server", error);
    });
  }
}

export function define(program: Command): void {
  const command = program.command("serve").description("serve MCP over stdio (the default) or HTTP");
  const forHttp = httpFlags();
  for (const option of [...serverFlags(), ...undoFlags(), ...policyFlags(), ...forHttp]) command.addOption(option);
  command.action(async (options: OptionValues) => {
    const [settings, principal] = [settingsFrom(options), operatorPrincipal(options)];
    survive();
    if (options.http) return startHttp(options, settings, principal);
    const stray = forHttp.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
    if (stray) throw new Refusal(`${stray.long} needs --http.`);
    if (fstatSync(0).isCharacterDevice()) console.error(AT_A_TERMINAL);
    await serveStdio({ settings, principal, recent: {} });
  });
}
