// The lines that say how places were matched, and which could not be. A rename's reply has them too.
import type { Context } from "../../app/context.ts";
import { type ListDetail, placeList } from "../../app/types/places.ts";
import type { SourceRange } from "../../code/servers/document.ts";

export const matchedByName = (why: string): string => `matched = by name (${why})`;
export const matchedByType = (servers: string[]): string => `matched = by type (${[...new Set(servers)].join(", ")})`;

export function uncheckedLines(context: Context, places: SourceRange[], advice: string, detail?: ListDetail): string[] {
  const list = placeList(context, places, detail);
  return list ? [`unchecked = ${list}`, advice] : [];
}
