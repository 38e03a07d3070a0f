// Opens a saved task by its id, for one principal.
import { existsSync } from "node:fs";
import { LOCAL, limitsWorkspace, type Principal } from "../policy/principal.ts";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { firstFew } from "../text/wording.ts";
import { foreignTasks, isForeignTask, readForeignTask } from "./foreign.ts";
import type { Task } from "./format.ts";
import { newestFirst, ownTasks, readTask, type TaskEntry, taskPath } from "./store.ts";

export type OpenedTask = Task & Pick<TaskEntry, "path" | "source">;

const LISTED = 30;

/** Other programs' tasks have no principal: they are the owner's, and open to callers who could read them anyway. */
function foreignTasksFor({ name, tools, ceiling }: Principal): TaskEntry[] {
  return name === LOCAL || (!tools && !limitsWorkspace(ceiling)) ? foreignTasks() : [];
}

function unknownTask(id: string, entries: TaskEntry[]): Refusal {
  const letters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const isNear = (other: string): number => Number(letters(other).includes(letters(id)));
  const ids = [...new Set(newestFirst(entries).map((entry) => entry.id))].sort((a, b) => isNear(b) - isNear(a));
  const quoted = ids.map((other) => JSON.stringify(other));
  const next = ids.length
    ? `Give one of these as task_id_to_resume: ${firstFew(quoted, LISTED)}`
    : "None has been saved with ContextSave. Call Initialize without task_id_to_resume";
  return new Refusal(`There is no saved task ${JSON.stringify(brief(id))}. ${next}.`);
}

export function openTask(principal: Principal, asked: string): OpenedTask {
  const id = asked.trim();
  const own = taskPath(principal.name, id);
  const others = existsSync(own) ? undefined : newestFirst(foreignTasksFor(principal));
  const foreign = others?.find((entry) => isForeignTask(entry, id));
  if (others && !foreign) throw unknownTask(id, [...ownTasks(principal.name), ...others]);
  const { path, source } = foreign ?? { path: own, source: "belay" as const };
  try {
    return { ...(foreign ? readForeignTask(foreign) : readTask(own)), path, source };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      `The saved task ${JSON.stringify(brief(id))} ${error.message}. ` +
        `Call Initialize without task_id_to_resume, and see what it holds with ReadFiles: ${path}`,
    );
  }
}
