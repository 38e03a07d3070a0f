// Steps in a few words.
import { dirname } from "node:path";
import { brief } from "../../text/strings.ts";
import { shown } from "../names.ts";
import { type Change, isFolder, type Step } from "./change.ts";

const FEW = 4;
/** With the usual verbs, "Undid …: 1 deleted" would read as the change that was undone. */
const UNDO_VERBS = { deleted: "removed", modified: "reverted", created: "restored" };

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

/** The first few names. Where there are more, a folder that came or went whole stands for what it holds. */
function examples(verb: string, group: Step[], steps: Step[], folder: string): string {
  let named = group;
  if (group.length > FEW && verb !== "modified") {
    const all = steps.filter((step) => verbOf(step) === verb && step.path !== folder);
    const paths = new Set(all.map(({ path }) => path));
    named = all.filter(({ path }) => !paths.has(dirname(path)));
  }
  const names = named.slice(0, FEW).map((step) => stepName(step, folder));
  return names.join(", ") + (named.length > FEW ? ", …" : "");
}

/** Such as `2 deleted (a.py, .env), 1 created (notes/)`. */
export function summarize(steps: Step[], folder: string, kind: Change["kind"]): string {
  const groups = Map.groupBy(notable(steps), verbOf);
  const parts = Object.entries(UNDO_VERBS).flatMap(([verb, undoVerb]) => {
    const group = groups.get(verb);
    return group
      ? `${group.length} ${kind === "undo" ? undoVerb : verb} (${examples(verb, group, steps, folder)})`
      : [];
  });
  return parts.join(", ");
}
