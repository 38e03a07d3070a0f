// Adds Belay's entry to a client's config, or takes it out.
import { isRecord } from "../runtime/collections.ts";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import { argvOf, type ChatClient, ENTRY, rivalsIn, type ServerCommand } from "./clients.ts";
import { type ConfigFile, configFormatOf, readConfig, writeConfig } from "./config-file.ts";
import { type ConfigData, ConfigFault, dataAt } from "./config-format.ts";
import type { Host } from "./host.ts";

const BY_HAND = "Or paste in what --print shows.";

/** The entry as a config with nothing else in it. */
export function entryText(client: ChatClient, file: string, launch: ServerCommand): string {
  return configFormatOf(file).set("", [...client.servers({}), ENTRY], client.entry(launch, {}));
}

/** The config without the entry at `path`, and without the tables that are then empty. */
function apartFrom(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return undefined;
  if (!isRecord(value)) return value ?? undefined;
  const others = { ...value, [key]: apartFrom(value[key], rest) };
  return Object.values(others).some((inner) => inner !== undefined) ? others : undefined;
}

/** Reads the edited text back, and writes it only if it says what was meant and nothing else has changed. */
function save(config: ConfigFile, path: string[], entry: ConfigData | undefined, edit: () => string): string[] {
  const text = edit();
  let meant = false;
  try {
    const data = config.format.parse(text);
    meant =
      Bun.deepEquals(dataAt(data, path), entry) && Bun.deepEquals(apartFrom(data, path), apartFrom(config.data, path));
  } catch (error) {
    if (!(error instanceof ConfigFault)) throw error;
  }
  if (!meant) {
    throw new Refusal(
      `${config.path} was left alone: ${path[0]} is written there in a form that cannot be edited safely. ` +
        `Give each server a table of its own. ${BY_HAND}`,
    );
  }
  const backup = writeConfig(config, text);
  return backup ? [`The file as it was is kept in ${backup}`] : [];
}

function withConfig(file: string, change: (config: ConfigFile) => string[]): string[] {
  try {
    return change(readConfig(file));
  } catch (error) {
    if (error instanceof ConfigFault) {
      throw new Refusal(`${file} was left alone: line ${error.line}: ${error.message}. Mend that and try again.`);
    }
    if (!codeOf(error)) throw error;
    throw new Refusal(`${file} was left alone: ${messageOf(error)}. Mend that and try again. ${BY_HAND}`);
  }
}

export const rivalNotice = (name: string): string =>
  `The entry "${name}" starts wcgw or Winx, whose tools have the same names as Belay's.`;

/** Returns what to tell the person. What they added to an earlier entry, such as variables or a timeout, stays. */
export function addEntry(client: ChatClient, file: string, launch: ServerCommand): string[] {
  return withConfig(file, (config) => {
    const { format, text, data } = config;
    const path = [...client.servers(data), ENTRY];
    const earlier = dataAt(data, path);
    // The fields of a remote server would contradict ours.
    const kept = earlier?.command ? earlier : {};
    const changes = Object.entries(client.entry(launch, kept))
      .map(([key, value]) => [key, isRecord(value) ? { ...dataAt(kept, [key]), ...value } : value] as const)
      .filter(([key, value]) => !Bun.deepEquals(kept[key], value));
    const fields = Object.fromEntries(changes);
    const entry = { ...kept, ...fields };
    const notices = rivalsIn(client, data).map((name) => `${rivalNotice(name)} Remove it or switch it off.`);
    if (entry.enabled === false || entry.disabled === true) notices.push("Belay's entry is switched off there.");
    if (changes.length === 0) return [`Belay is already set up in ${file}`, ...notices];
    const backup = save(config, path, entry, () =>
      format.set(kept === earlier ? text : format.remove(text, path), path, fields),
    );
    return [
      `${earlier ? "Updated Belay in" : "Added Belay to"} ${file}`,
      `It runs: ${argvOf(entry).join(" ")}`,
      ...(kept === earlier ? [`It ran:  ${argvOf(earlier).join(" ")}`] : []),
      ...backup,
      ...notices,
      `Restart ${client.title} to use it.`,
    ];
  });
}

/** What is left for the person to do or know once the entry is in place. */
export function nextSteps(client: ChatClient, host: Host): string[] {
  return [
    ...(client.needs?.(host) ?? []),
    "A client's plan or read-only mode does not bind Belay. For that, install it with `-- --mode architect`.",
    ...(client.overHttp ? [`To use a running \`belay serve --http\` instead: ${client.overHttp}`] : []),
  ];
}

export function removeEntry(client: ChatClient, file: string): string[] {
  return withConfig(file, (config) => {
    const path = [...client.servers(config.data), ENTRY];
    if (!dataAt(config.data, path)) return [`Belay is not in ${file}`];
    const backup = save(config, path, undefined, () => config.format.remove(config.text, path));
    return [`Removed Belay from ${file}`, ...backup];
  });
}
