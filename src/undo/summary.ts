// Steps in a few words.
import { dirname } from "node:path";
import { brief } from "../text/boundary.ts";
import { isFolder, type Step } from "./change.ts";
import { shown } from "./names.ts";

const FEW = 4;

export function firstFew<Item>(items: Item[], name: (item: Item) => string, count = FEW): string {
  const names = items.slice(0, count).map((item) => name(item));
  return names.join(", ") + (items.length > count ? ` and ${items.length - count} more` : "");
}

export function listPaths(paths: string[], folder: string, count = FEW): string {
  return firstFew(paths, (path) => shown(path, folder), count);
}

export const verbOf = ({ before, after }: Step): string => (!after ? "deleted" : before ? "modified" : "created");

/** Leaves out the folders that only came or went with what they hold. */
export function notable(steps: Step[]): Step[] {
  const parents = new Set(steps.map(({ path }) => dirname(path)));
  return steps.filter(({ path, before, after }) => (before && after) || !parents.has(path));
}

export function stepName({ path, before, after }: Step, folder: string): string {
  const name = shown(path, folder);
  return (name.length > 160 ? brief(name, 160) : name) + (isFolder(after ?? before) ? "/" : "");
}

/** Such as `2 deleted (a.py, .env), 1 created (notes/)`. */
export function summarize(steps: Step[], folder: string): string {
  const groups = Map.groupBy(notable(steps), verbOf);
  const parts = ["deleted", "modified", "created"].flatMap((verb) => {
    const group = groups.get(verb);
    if (!group) return [];
    const names = group.slice(0, FEW).map((step) => stepName(step, folder));
    return [`${group.length} ${verb} (${names.join(", ")}${group.length > FEW ? ", …" : ""})`];
  });
  return parts.join(", ");
}
