// Tells the model what its mode allows, how that is enforced, and what this system cannot enforce.

import type { Permissions } from "../../policy/permissions.ts";
import { READ_ONLY_NAMES } from "../../policy/read-only.ts";
import { sandboxSupport } from "../../sandbox/support.ts";
import { isInside } from "../../workspace/paths.ts";
import { findRepository } from "../../workspace/repository.ts";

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

function readOnlyLines({ commands }: Permissions): string[] {
  const { kind, summary } = sandboxSupport();
  if (commands.allowed === "read-only") {
    const names = READ_ONLY_NAMES.join(", ");
    return [`File tools only read. There is ${summary}, so only these read-only commands run: ${names}.`];
  }
  const chmod = kind === "landlock" ? " (even there chmod fails, and so git clone and cp -a)" : "";
  return [`File tools only read. Any command runs, in a sandbox (${summary}) that can write only $TMPDIR${chmod}.`];
}

function writerLines({ workspace, write, commands }: Permissions, programs: string[]): string[] {
  const { kind, summary } = sandboxSupport();
  const lists = write.globs.map(({ globs, root }) => globs.join(", ") + (root === workspace ? "" : ` in ${root}`));
  const globs = [...new Set(lists)].join(", within the operator's ") || "the workspace";
  const folders = ["the workspace", "$TMPDIR", "tool caches", ...programs.slice(1)].join(", ");
  const list = Array.isArray(commands.allowed) ? commands.allowed : undefined;
  const open = list?.filter(runsAnything) ?? [];
  const ownInside = kind === "landlock" && write.denied.find((path) => isInside(path, workspace));
  const git = kind === "none" ? undefined : findRepository(workspace)?.commonDir;
  const gitIsOutside = git && !programs.some((folder) => isInside(git, folder));
  return [
    `File tools and redirects write only ${globs}, and temp_dir.`,
    list ? `Every command in a script must start with one of: ${list.join(", ")}.` : "Any command runs.",
    open.length ? `Note that ${open.join(", ")} can run anything.` : "",
    kind === "none"
      ? `There is ${summary}, so nothing limits what an allowed program writes.`
      : `A sandbox (${summary}) lets programs write only ${folders}.`,
    gitIsOutside ? `Git can read but not commit, unless the server is started with --allow-write ${git}.` : "",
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
  }
  if (widestMode) lines.push(`The operator allows no more than ${widestMode.name}.`);
  if (read.only) {
    const others = read.only.filter((path) => path !== workspace);
    lines.push(`File tools reach only ${["the workspace", "temp_dir", ...others].join(", ")}.`);
  }
  if (confirm === "all") lines.push("Every command and edit waits for the user's approval.");
  if (confirm === "risky")
    lines.push("Destructive commands and edits outside the workspace wait for the user's approval.");
  return `mode = ${mode.name}\n${lines.filter(Boolean).join(" ") || "No restrictions."}`;
}
