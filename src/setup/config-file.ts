// A client's config on disk.
import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { randomId } from "../runtime/ids.ts";
import { codeOf } from "../runtime/refusal.ts";
import { type ConfigData, ConfigFault, type ConfigFormat, lineNumberAt } from "./config-format.ts";
import { jsonFormat } from "./json-config.ts";
import { tomlFormat } from "./toml-config.ts";

export interface ConfigFile {
  path: string;
  exists: boolean;
  format: ConfigFormat;
  bom: string;
  text: string;
  data: ConfigData;
}

export const configFormatOf = (path: string): ConfigFormat => (path.endsWith(".toml") ? tomlFormat : jsonFormat);

function bytesOf(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

/** A missing file reads as an empty one. Throws a `ConfigFault` for one that does not parse. */
export function readConfig(path: string): ConfigFile {
  const bytes = bytesOf(path);
  const whole = bytes?.toString() ?? "";
  if (bytes && (!isUtf8(bytes) || bytes.includes(0))) {
    throw new ConfigFault("the file is not saved as UTF-8", lineNumberAt(whole, whole.search(/[\0\ufffd]/)));
  }
  const bom = whole.startsWith("\ufeff") ? "\ufeff" : "";
  const [format, text] = [configFormatOf(path), whole.slice(bom.length)];
  return { path, exists: bytes !== undefined, format, bom, text, data: format.parse(text) };
}

/** Returns the path of the backup, if there was a file to keep. */
export function writeConfig({ path, exists, bom }: ConfigFile, text: string): string | undefined {
  if (!exists) {
    fs.mkdirSync(dirname(path), { recursive: true });
    // People add API keys to these files.
    fs.writeFileSync(path, text, { mode: 0o600 });
    return undefined;
  }
  // A symlink into a repository of dotfiles stays a symlink.
  const target = fs.realpathSync(path);
  fs.accessSync(target, fs.constants.W_OK);
  const backup = `${path}.belay.bak`;
  replace(backup, fs.readFileSync(target), fs.statSync(target));
  replace(target, bom + text, fs.statSync(target));
  return backup;
}

/** Writes a new file and renames it, so a running client never sees half a file, and a full disk leaves the old one. */
function replace(path: string, content: string | Buffer, like: fs.Stats): void {
  const draft = `${path}.${randomId(6)}.tmp`;
  try {
    fs.writeFileSync(draft, content, { mode: 0o600, flag: "wx", flush: true });
    // Each call is made only if it is needed, because a Windows drive under WSL refuses both.
    if (fs.statSync(draft).uid !== like.uid) fs.chownSync(draft, like.uid, like.gid);
    if (fs.statSync(draft).mode !== like.mode) fs.chmodSync(draft, like.mode);
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
