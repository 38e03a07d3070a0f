import type { Command } from "commander";
import { LOCAL } from "../policy/principal.ts";
import type { TaskEntry } from "../tasks/store.ts";
import { brief } from "../text/strings.ts";
import { localTime, visibleLine } from "../text/wording.ts";

type Listed = TaskEntry & { principal?: string };

function describe({ id, savedAt, source, principal, root, summary, path }: Listed): string {
  const time = savedAt && localTime(savedAt).slice(0, 16);
  const facts = [time, source !== "belay" && `saved by ${source}`, principal && `principal ${principal}`, root];
  const lines = [[id, ...facts].filter(Boolean).join("  "), summary && `  ${summary}`, `  ${path}`];
  return lines.flatMap((line) => (line ? visibleLine(line) : [])).join("\n");
}

async function listTasks({ json }: { json?: boolean }): Promise<void> {
  const { fileNameFor, newestFirst, ownTasks, principalsTasks } = await import("../tasks/store.ts");
  const { foreignTasks } = await import("../tasks/foreign.ts");
  const only = (await import("../app/owner.ts")).shellPrincipal();
  const tasks = newestFirst<Listed>([...ownTasks(LOCAL), ...principalsTasks(), ...foreignTasks()])
    .filter(({ principal = LOCAL }) => !only || principal === fileNameFor(only))
    .map((task) => ({ ...task, summary: brief(task.summary) }));
  if (json) console.log(JSON.stringify(tasks, null, 2));
  else if (tasks.length) console.log(tasks.map(describe).join("\n\n"));
  else console.log("No saved tasks. To save one, use the KnowledgeTransfer prompt in a chat.");
}

export function define(program: Command): void {
  program
    .command("tasks")
    .description("list the saved tasks that a chat can resume")
    .option("--json", "print them as JSON")
    .action(listTasks);
}
