// Tells the model what its mode allows, how that is enforced, and what this system cannot enforce.

import type { Permissions } from "../../policy/permissions.ts";
import { READ_ONLY_NAMES } from "../../policy/read-only.ts";
import { sandboxSupport } from "../../sandbox/support.ts";
import { isInside } from "../../workspace/paths.ts";

/** Programs that run the code or the command that they are given, or that the workspace's files name. */
const RUNS_ANYTHING = new RegExp(
  `^(${[
    "(ba|z|da|k|fi)?sh|eval|source|\\.|exec|command|builtin|trap|alias|env|sudo|xargs|time|timeout|nice|nohup|watch",
    "python[\\d.]*|node|bun|deno|perl|ruby|php|lua|java|elixir|[gm]?awk|sed|find|less|vim?|nvim|ssh|docker|tar",
    "npm|npx|pnpm|yarn|bunx|uvx?|pip3?|pytest|tox|make|just|cmake|cargo|go|mvn|gradlew?|dotnet|mix|bundle|rake|jest|vitest",
  ].join("|")})$`,
);

function runsAnything(entry: string): boolean {
  const [program = "", ...rest] = entry.split(" ");
  if (program === "git") return rest.length === 0 || /^(-c|config|rebase|bisect|submodule)$/.test(rest[0] ?? "");
  return RUNS_ANYTHING.test(program.replace(/.*\//, "")) || program.startsWith("./");
}

function netLines(permissions: Permissions): string[] {
  if (!permissions.net)
    return ["Commands run with no safety net. Undo covers the workspace and the paths that a command names."];
  const { kind, summary, gaps } = sandboxSupport("net");
  const held = "What cannot be undone (sudo, a forced push, publishing) waits for the user's approval.";
  if (kind === "none") {
    return [
      `Changes in the workspace, and to paths that a command names, can be undone. There is ${summary}, so spell out what you delete or overwrite, or list it in writes.`,
      `\n${held}`,
    ];
  }
  return [
    "Work freely in the workspace: changes can be undone. Outside it, a safety net lets a command delete or replace only paths that it spells out or lists in writes.",
    gaps.length ? `This kernel cannot stop ${gaps.join("; ")}.` : "",
    `\n${held}`,
  ];
}

function readOnlyLines({ commands }: Permissions): string[] {
  const { summary } = sandboxSupport("read-only");
  if (commands.allowed === "read-only") {
    const names = READ_ONLY_NAMES.join(", ");
    return [`File tools only read. There is ${summary}, so only these read-only commands run: ${names}.`];
  }
  return [`File tools only read. Any command runs, in a sandbox (${summary}) that can write only $TMPDIR.`];
}

function writerLines({ workspace, write, commands }: Permissions, programs: string[]): string[] {
  const { kind, summary } = sandboxSupport("writes");
  const lists = write.globs.map(({ globs, root }) => globs.join(", ") + (root === workspace ? "" : ` in ${root}`));
  const globs = [...new Set(lists)].join(", within the operator's ") || "the workspace";
  const folders = ["the workspace", "temp folders", "tool caches", ...programs.slice(1)].join(", ");
  const list = Array.isArray(commands.allowed) ? commands.allowed : undefined;
  const open = list?.filter(runsAnything) ?? [];
  const ownInside = kind === "landlock" && write.denied.find((path) => isInside(path, workspace));
  return [
    `File tools and redirects write only ${globs}, and temp_dir.`,
    list ? `Every command in a script must start with one of: ${list.join(", ")}.` : "Any command runs.",
    open.length ? `Note that ${open.join(", ")} can run anything.` : "",
    kind === "none"
      ? `There is ${summary}, so nothing limits what an allowed program writes.`
      : `A sandbox (${summary}) lets programs write only ${folders}.`,
    ownInside ? `Commands cannot add or remove entries in the folders that lead to Belay's own ${ownInside}.` : "",
  ];
}

export function describePermissions(permissions: Permissions): string {
  const { mode, widestMode, workspace, read, write, confirm } = permissions;
  const lines: string[] = [];
  if (write.programs) {
    lines.push(...(write.fileTools ? writerLines(permissions, write.programs) : readOnlyLines(permissions)));
    const { kind, gaps } = sandboxSupport(write.fileTools ? "writes" : "read-only");
    if (kind !== "none" && gaps.length) lines.push(`This kernel cannot stop ${gaps.join("; ")}.`);
  } else if (permissions.commands.allowed !== "none") lines.push(...netLines(permissions));
  if (read.hidden) lines.push("The operator has hidden some files; do not try to read them.");
  if (!permissions.network) lines.push("Shells have no network.");
  if (widestMode) lines.push(`The operator allows no more than ${widestMode.name}.`);
  if (read.only) {
    const others = read.only.filter((path) => path !== workspace);
    lines.push(`File tools reach only ${["the workspace", "temp_dir", ...others].join(", ")}.`);
  }
  if (confirm === "all") lines.push("Every command and edit waits for the user's approval.");
  if (confirm === "risky")
    lines.push("Destructive commands and edits outside the workspace wait for the user's approval.");
  return `mode = ${mode.name}\n${lines.filter(Boolean).join(" ").replace(" \n", "\n") || "No commands can be run."}`;
}
