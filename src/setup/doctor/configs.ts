// Looks for Belay in every client's config, and at what each entry would start.
import { constants, existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { messageOf } from "../../runtime/refusal.ts";
import { canAccess, statsOf } from "../../workspace/plain-file.ts";
import { argvOf, type ChatClient, CLIENTS, ENTRY, enabledServers, rivalsIn } from "../clients.ts";
import { readConfig } from "../config-file.ts";
import { type ConfigData, ConfigFault } from "../config-format.ts";
import { type Host, localHost, windowsHost, wslDistribution } from "../host.ts";
import { rivalNotice } from "../install.ts";
import { type Finding, fine, problem, warning } from "./finding.ts";

/** Says what is wrong with a server's flags, if anything. */
export type FlagCheck = (flags: string[]) => string | undefined;

const PROGRAM = /(^|\/)belay$/;

const isProgram = (path: string): boolean => Boolean(statsOf(path)?.isFile()) && canAccess(path, constants.X_OK);

/** What runs inside this distribution. Nothing, for a Windows program or another distribution. */
function insideWsl([program = "", ...args]: string[]): string[] {
  if (!/(^|[\\/])wsl(\.exe)?$/i.test(program)) return [];
  let rest = args;
  for (; /^(-d|--distribution|-u|--user|--cd)$/.test(rest[0] ?? ""); rest = rest.slice(2)) {
    if (/^--?d/.test(rest[0] ?? "") && rest[1]?.toLowerCase() !== wslDistribution()?.toLowerCase()) return [];
  }
  const wrapping = /^(--exec|-e|--|\/usr\/bin\/env|\w+=.*)$/s;
  return rest.slice(rest.findIndex((word) => !wrapping.test(word)));
}

function judge([command, ...args]: string[], file: string, again: string, checkFlags: FlagCheck): Finding {
  // The client fills in its own variables.
  if (!command || /\$|\{env:/.test(command)) return fine(`${file} has an entry that cannot be checked from here`);
  const program = isAbsolute(command) ? command : Bun.which(command);
  // The npm package's entry is Bun, with Belay's source as an argument.
  const source = args.find((word) => word.endsWith("/src/main.ts"));
  const missing = !program || !isProgram(program) ? command : source && !existsSync(source) && source;
  if (missing) return problem(`${file} starts ${missing}, which is missing or cannot be run`, again);
  const flags = source ? args.slice(args.indexOf(source) + 1) : PROGRAM.test(command) ? args : [];
  const fault = checkFlags(flags);
  if (fault) return problem(`${file} passes flags that Belay refuses: ${fault}`, again);
  if (program !== command) return warning(`${file} starts ${command}, which the client's PATH may not have`, again);
  if (command.includes("/Cellar/")) return warning(`${file} starts ${command}, which an upgrade removes`, again);
  return fine(`${file} starts ${command}`);
}

/** An entry that was written by hand may have any name. */
const isBelay = ([name, entry]: [string, ConfigData]): boolean =>
  name === ENTRY || PROGRAM.test(argvOf(entry)[0] ?? "");

function checkConfig(name: string, client: ChatClient, host: Host, checkFlags: FlagCheck): Finding[] {
  const file = client.file(host);
  const windows = host.system === "windows";
  const side = wslDistribution() && windows !== client.desktop ? (windows ? " --windows" : " --no-windows") : "";
  const again = `Run belay install ${name}${side}, with any flags that you want after --.`;
  try {
    const { data } = readConfig(file);
    const entries = enabledServers(client, data).filter(isBelay);
    const rivals = entries.length ? rivalsIn(client, data) : [];
    return [
      ...entries.map(([, entry]) =>
        entry.command || entry.url || entry.httpUrl
          ? judge(windows ? insideWsl(argvOf(entry)) : argvOf(entry), file, again, checkFlags)
          : problem(`${file} has an entry for Belay with no command`, again),
      ),
      ...rivals.map((rival) => warning(rivalNotice(rival), `Remove it from ${file}, or switch it off.`)),
    ];
  } catch (error) {
    if (!(error instanceof ConfigFault)) return [warning(messageOf(error), `Make ${file} a file that you can read.`)];
    return [problem(`${file} does not parse: line ${error.line}: ${error.message}`, "Mend that line.")];
  }
}

export function checkConfigs(checkFlags: FlagCheck): Finding[] {
  const findings: Finding[] = [];
  const hosts = [localHost()];
  try {
    if (wslDistribution()) hosts.push(windowsHost());
  } catch (error) {
    findings.push(warning("The configs on the Windows side were not checked", messageOf(error)));
  }
  for (const host of hosts) {
    for (const [name, client] of Object.entries(CLIENTS)) findings.push(...checkConfig(name, client, host, checkFlags));
  }
  if (findings.length > 0) return findings;
  return [
    warning("Belay is in no client's config", `Run belay install with one of ${Object.keys(CLIENTS).join(", ")}.`),
  ];
}
