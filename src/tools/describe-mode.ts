// Tells the model what its mode allows, how that is enforced, and what this system cannot enforce.

import type { Mode } from "../policy/mode.ts";
import { ownPaths } from "../policy/own-files.ts";
import type { Ceiling } from "../policy/principal.ts";
import { READ_ONLY_NAMES } from "../policy/read-only.ts";
import { sandboxSupport } from "../sandbox/support.ts";
import { isInside } from "../workspace/paths.ts";
import { findRepository } from "../workspace/repository.ts";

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

function architectLines(): string[] {
  const { kind, summary } = sandboxSupport("architect");
  if (kind === "none") {
    const commands = READ_ONLY_NAMES.join(", ");
    return [`File tools only read. There is ${summary}, so only these read-only commands run: ${commands}.`];
  }
  const chmod = kind === "landlock" ? " (even there chmod fails, and so git clone and cp -a)" : "";
  return [`File tools only read. Any command runs, in a sandbox (${summary}) that can write only $TMPDIR${chmod}.`];
}

function writerLines(mode: Mode, workspace: string, ceiling: Ceiling, root = workspace): string[] {
  const { kind, summary } = sandboxSupport("code_writer");
  const own = mode.globs?.join(", ");
  const operators = [ceiling.mode.globs, ceiling.outerGlobs]
    .flatMap((globs) => (globs ? `${globs.join(", ")}${root === workspace ? "" : ` in ${root}`}` : []))
    .filter((globs) => globs !== own);
  const globs = [...(own ? [own] : []), ...operators].join(", within the operator's ") || "the workspace";
  const folders = ["the workspace", "$TMPDIR", "tool caches", ...ceiling.writable].join(", ");
  const open = mode.commands?.filter(runsAnything) ?? [];
  const carved = kind === "landlock" && ownPaths(ceiling).find((path) => isInside(path, workspace));
  const git = kind === "none" ? undefined : findRepository(workspace)?.commonDir;
  const gitShut = git && ![workspace, ...ceiling.writable].some((folder) => isInside(git, folder));
  return [
    `File tools and redirects write only ${globs}, and temp_dir.`,
    mode.commands
      ? `Every command in a script must start with one of: ${mode.commands.join(", ")}.`
      : "Any command runs.",
    open.length ? `Note that ${open.join(", ")} can run anything.` : "",
    kind === "none"
      ? `There is ${summary}, so nothing limits what an allowed program writes.`
      : `A sandbox (${summary}) lets programs write only ${folders}.`,
    gitShut ? `Git can read but not commit, unless the server is started with --allow-write ${git}.` : "",
    carved ? `Commands cannot add or remove entries in the folders that lead to Belay's own ${carved}.` : "",
  ];
}

/** `root` is the server's default workspace. */
export function describeBounds(
  { mode, workspace }: { mode: Mode; workspace: string },
  ceiling: Ceiling,
  confirm: "off" | "risky" | "all",
  root?: string,
): string {
  const lines: string[] = [];
  if (mode.name !== "wcgw") {
    lines.push(...(mode.name === "architect" ? architectLines() : writerLines(mode, workspace, ceiling, root)));
    const { kind, gaps } = sandboxSupport(mode.name);
    if (kind !== "none" && gaps.length) lines.push(`This kernel cannot stop ${gaps.join("; ")}.`);
  }
  if (ceiling.mode.name !== "wcgw") lines.push(`The operator allows no more than ${ceiling.mode.name}.`);
  if (ceiling.paths) {
    const others = ceiling.paths.filter((path) => path !== workspace);
    lines.push(`File tools reach only ${["the workspace", "temp_dir", ...others].join(", ")}.`);
  }
  if (confirm === "all") lines.push("Every command and edit waits for the user's approval.");
  if (confirm === "risky")
    lines.push("Destructive commands and edits outside the workspace wait for the user's approval.");
  const rules = lines.filter(Boolean).join(" ");
  return `mode = ${mode.name}\n${rules || "No restrictions."}`;
}
