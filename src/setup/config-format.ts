// What the two formats of client configs, JSON with comments and TOML, have in common.
import { isRecord } from "../runtime/collections.ts";

export type ConfigData = Record<string, unknown>;

/** Edits change the text of one entry and leave every other byte as it is. */
export interface ConfigFormat {
  /** Throws a `ConfigFault`. */
  parse(text: string): ConfigData;
  /** Sets these fields of the entry at `path`, and makes the entry if there is none. */
  set(text: string, path: string[], fields: ConfigData): string;
  remove(text: string, path: string[]): string;
}

export class ConfigFault extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

export function dataAt(root: unknown, path: string[]): ConfigData | undefined {
  const found = path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);
  return isRecord(found) ? found : undefined;
}

/** `value` inside one object for each key of `path`. */
export const nest = (path: string[], value: unknown): unknown =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value);

export const lineNumberAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

export const lineEndOf = (text: string): string => text.match(/\r\n?|\n/)?.[0] ?? "\n";
