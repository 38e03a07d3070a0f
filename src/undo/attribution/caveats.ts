// What a command's undo will not put right, in words for its reply.
import { isInside } from "../../workspace/paths.ts";
import { describeHead, headOf } from "../head.ts";
import { byPath, type Step } from "../history/change.ts";
import { firstFew, listPaths, stepName, verbOf } from "../history/summary.ts";
import { shown } from "../names.ts";
import { IGNORED } from "../snapshot/compare.ts";
import type { Running } from "../snapshot/tracker.ts";

function describeUncovered(step: Step, workspace: string): string {
  const why = [step.after, step.before].find((entry) => entry?.kind === "skipped")?.data ?? "now holds such a path";
  const name = stepName(step, workspace);
  const fate = step.twin && !step.after ? `moved to ${shown(step.twin, workspace)}` : verbOf(step);
  if (why !== IGNORED) return `${name} (${fate}; ${why})`;
  return `${name.replace(/\/?$/, "/")} (${fate}${step.path.endsWith("/.git") ? "" : "; ignored"})`;
}

function uncoveredNotice(uncovered: Step[], { workspace, steps }: Running): string[] {
  const isArrival = ({ path, before, twin = "" }: Step): boolean => !before && steps.get(twin)?.twin === path;
  const rank = ({ before, after }: Step): number => (!after ? 0 : before ? 1 : 2);
  const lossesFirst = uncovered.filter((step) => !isArrival(step)).sort((a, b) => rank(a) - rank(b) || byPath(a, b));
  const list = firstFew(lossesFirst, (step) => describeUncovered(step, workspace));
  return list ? [`Not covered by undo: ${list}.`] : [];
}

async function headNotice({ workspace, heads }: Running): Promise<string[]> {
  const moves: string[] = [];
  for (const [root, was] of heads) {
    const now = await headOf(root);
    if (!was || !now || describeHead(was) === describeHead(now)) continue;
    moves.push(`${isInside(workspace, root) ? "" : `of ${shown(root, workspace)} `}from ${describeHead(was)}`);
  }
  const list = firstFew(moves, String);
  return list ? [`The command moved HEAD ${list}. Undo restores files only, not git's history or index.`] : [];
}

/** What is changed inside an ignored folder is told only beside an undo id, which could be taken to cover it. */
export async function caveatsOf(ended: Running, covered: Step[], uncovered: Step[]): Promise<string[]> {
  if (!covered.length) return uncoveredNotice(uncovered, ended);
  const folder = { kind: "skipped" as const, data: IGNORED };
  const stirred = [...ended.stirred.difference(ended.steps)].map((path) => ({ path, before: folder, after: folder }));
  const about = (text: string, holds: (step: Step) => unknown): string[] => {
    const paths = covered.filter(holds).map(({ path }) => path);
    return paths.length ? [`${text} ${listPaths(paths, ended.workspace)}.`] : [];
  };
  return [
    ...uncoveredNotice([...uncovered, ...stirred], ended),
    ...about("Moved in from a place that is not covered, so undo deletes the only copy:", (step) => step.movedIn),
    ...(await headNotice(ended)),
    ...about("Undo goes back only to the last edit or later command in", ({ path }) => ended.interrupted.has(path)),
  ];
}
