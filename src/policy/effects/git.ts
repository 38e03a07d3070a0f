// What git commands change.
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { entryStats } from "../../workspace/plain-file.ts";
import {
  atHome,
  OTHER_FILES,
  overwrite,
  type PathChange,
  type ProgramRule,
  type ProgramScope,
  populate,
  remove,
  rewrite,
  under,
  within,
} from "./changes.ts";
import { possibleNames, withAncestors } from "./disk.ts";
import { UNKNOWN } from "./expand.ts";
import { type ParsedArguments, parseOptions } from "./options.ts";

const MAX_CONFIG_BYTES = 1 << 20;
const READERS =
  /^(|status|log|diff|show|blame|grep|ls-files|ls-tree|ls-remote|rev-parse|rev-list|cat-file|shortlog|merge-base|describe|show-ref|for-each-ref|check-ignore|diff-tree|name-rev|count-objects|var|version|help)$/;
/** These change only what is in the `.git` folder. */
const CHANGE_METADATA =
  /^(add|commit|fetch|push|branch|tag|remote|notes|gc|prune|repack|reflog|update-ref|update-index|symbolic-ref|pack-refs|maintenance|credential)$/;
const CHANGE_FILES =
  /^(pull|merge|rebase|cherry-pick|revert|am|apply|mv|submodule|bisect|sparse-checkout|lfs|filter-branch|filter-repo)$/;
/** These run no hooks. */
const WITHOUT_HOOKS = /^(add|remote|clean|rm|mv|apply|credential)$/;
/** These can run programs other than hooks, or change files outside the repository. */
const RUN_OTHER_PROGRAMS = /^(rebase|submodule|bisect|lfs|filter-branch|filter-repo|maintenance)$/;
const VALUED: Record<string, string> = {
  clone:
    "-b --branch -o --origin --depth -c --config --reference --template -j --jobs --filter -u --upload-pack --separate-git-dir --shallow-since",
  init: "-b --initial-branch --template --separate-git-dir --object-format",
  config: "-f --file --type --default --comment --value",
  worktree: "-b -B --reason",
  push: "-o --push-option --repo --receive-pack --exec",
  clean: "-e --exclude",
  commit: "-m --message -F --file",
  archive: "-o --output",
};

export interface GitCommand extends ParsedArguments {
  verb: string;
  /** The options before the verb. */
  global: ParsedArguments;
}

export function readGitCommand(args: string[]): GitCommand {
  const global = parseOptions(args, { valued: "-C -c --git-dir --work-tree --namespace", stopsAtOperand: true });
  const [verb = "", ...rest] = global.operands;
  return { verb, global, ...parseOptions(rest, { valued: Object.hasOwn(VALUED, verb) ? VALUED[verb] : "--output" }) };
}

/** Empty for what is missing, large or no plain file. */
function textOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < MAX_CONFIG_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/** The top of the working tree that holds `folder`, and the folder with its history, which a linked worktree shares. */
function repositoryAt(folder: string, scope: ProgramScope): { top: string; gitFolder: string } {
  const start = scope.resolve(folder);
  const top = start && withAncestors(start).find((at) => scope.exists(`${at}/.git`));
  if (!top)
    return {
      top: start ?? UNKNOWN,
      gitFolder: start && entryStats(`${start}/HEAD`) ? start : `${start ?? UNKNOWN}/.git`,
    };
  const pointer = /^gitdir: (.*)/.exec(textOf(`${top}/.git`))?.[1];
  return { top, gitFolder: pointer ? resolve(top, pointer).replace(/\/worktrees\/[^/]+$/, "") : `${top}/.git` };
}

function globalConfigFile(scope: ProgramScope): string {
  const usual = atHome(scope, ".gitconfig");
  const xdg = `${scope.variable("XDG_CONFIG_HOME") || atHome(scope, ".config")}/git/config`;
  return scope.variable("GIT_CONFIG_GLOBAL") || (!scope.exists(usual) && scope.exists(xdg) ? xdg : usual);
}

function hasHooks(gitFolder: string, scope: ProgramScope): boolean {
  const hooks = scope.resolve(`${gitFolder}/hooks`);
  if (!hooks || possibleNames(hooks, new Map()).some((name) => !name.endsWith(".sample"))) return true;
  return [`${gitFolder}/config`, globalConfigFile(scope)].some((file) =>
    /hookspath|\[(include|hook)/i.test(textOf(file)),
  );
}

function remoteUrl(remote: string, gitFolder: string): string {
  const section = textOf(`${gitFolder}/config`)
    .split(/^\[/m)
    .find((text) => text.startsWith(`remote "${remote}"]`));
  return /^\s*url\s*=\s*(.*\S)/m.exec(section ?? "")?.[1] ?? remote;
}

/** What reaching `url` changes on this machine. */
function remoteChanges(verb: string, url: string, top: string, scope: ProgramScope): PathChange[] {
  const folder = /^(?:file:\/\/)?([./].*)/.exec(url)?.[1];
  if (verb === "push" && folder) return [within(under(top, folder), "modify"), OTHER_FILES];
  // The `store` helper writes its file anew after each login that succeeds.
  const stores =
    (verb === "credential" || /^https?:/.test(url)) &&
    /^\s*helper\s*=\s*store\s*$/m.test(textOf(globalConfigFile(scope)));
  const file = atHome(scope, ".git-credentials");
  return stores && (verb === "credential" || scope.exists(file)) ? [rewrite(file)] : [];
}

function configChanges(git: GitCommand, folder: string, scope: ProgramScope): PathChange[] {
  const [first = "", second] = git.operands;
  const edits = git.has("--unset --unset-all --remove-section --rename-section --add --replace-all");
  const reads = /^(get|list)$/.test(first) || git.has("--get --get-all --get-regexp --get-urlmatch -l --list");
  if (git.has("-e --edit") || first === "edit") return [OTHER_FILES];
  if (reads || (second === undefined && !edits)) return [];
  const file = git.has("--global")
    ? globalConfigFile(scope)
    : git.has("--system")
      ? "/etc/gitconfig"
      : git.value("-f --file");
  return [file ? rewrite(under(folder, file)) : within(repositoryAt(folder, scope).gitFolder, "modify")];
}

function cloneFolder({ operands: [url = "", folder], has }: GitCommand): string {
  const name = url.includes(UNKNOWN) ? UNKNOWN : basename(url.replace(/\/?(\.git)?\/*$/, "").replace(/.*:/, ""));
  return folder ?? (has("--bare --mirror") ? `${name}.git` : name);
}

/** What the command does to the files of the working tree. Undefined for a verb that is not known, such as an alias. */
function workingTreeChanges(
  git: GitCommand,
  folder: string,
  top: string,
  scope: ProgramScope,
): PathChange[] | undefined {
  const { verb, operands, has } = git;
  const discards = [{ ...within(top, "overwrite"), leaves: "tree" } as const];
  const updates = [{ ...within(top, "modify"), leaves: "tree" } as const];
  const [action = "", first = "", second = ""] = operands;
  switch (verb) {
    case "clean":
      return [within(operands.some((path) => /^[:/]|\.\./.test(path)) ? top : folder, "remove")];
    case "rm":
      return has("--cached") ? [] : [within(top, "remove")];
    case "reset":
      return has("--hard --merge --keep") ? discards : [];
    case "restore":
      return has("-S --staged") && !has("-W --worktree") ? [] : discards;
    case "checkout":
    case "switch":
      if (has("-f --force --discard-changes")) return discards;
      if (has("-b -B -c -C --create")) return operands.length > 1 ? updates : [];
      return verb === "switch" ? updates : discards;
    case "stash":
      return /^(drop|clear|create|store)$/.test(action) ? [] : discards;
    case "worktree":
      if (action === "add") return [populate(under(folder, first), scope)];
      if (action === "move") return [remove(under(folder, first)), populate(under(folder, second), scope)];
      return action === "remove" ? [remove(under(folder, first))] : [];
    default:
      return CHANGE_FILES.test(verb) ? updates : CHANGE_METADATA.test(verb) ? [] : undefined;
  }
}

function onlyLists({ verb, operands: [action], has }: GitCommand): boolean {
  if (/^(branch|tag)$/.test(verb))
    return has("-l --list") || (action === undefined && !has("-u --set-upstream-to --unset-upstream"));
  if (/^(clean|rm|add|push|mv)$/.test(verb)) return has("-n --dry-run");
  if (/^(remote|reflog)$/.test(verb) && action === undefined) return true;
  return /^(stash|worktree|remote|reflog|submodule)$/.test(verb) && /^(list|show|status|get-url)$/.test(action ?? "");
}

function gitChanges(git: GitCommand, scope: ProgramScope): PathChange[] {
  const { verb, global, operands } = git;
  const folder = global.values("-C").reduce(under, ".");
  if (READERS.test(verb) || verb === "archive" || onlyLists(git)) {
    const outputs = git.values("-o --output").map((path) => overwrite(under(folder, path)));
    return git.has("-O --open-files-in-pager --ext-diff") ? [...outputs, OTHER_FILES] : outputs;
  }
  if (verb === "config") return configChanges(git, folder, scope);
  const unusual = git.has("--separate-git-dir --template -u --upload-pack -c --config") ? [OTHER_FILES] : [];
  if (verb === "clone")
    return [
      populate(under(folder, cloneFolder(git)), scope),
      ...remoteChanges(verb, operands[0] ?? "", folder, scope),
      ...unusual,
    ];
  const gitFolder = global.value("--git-dir") ?? scope.variable("GIT_DIR");
  if (verb === "init") {
    const top = under(folder, operands[0] ?? ".");
    return [
      populate(
        gitFolder ? under(folder, gitFolder) : git.has("--bare") || !scope.isFolder(top) ? top : `${top}/.git`,
        scope,
      ),
      ...unusual,
    ];
  }
  const found = repositoryAt(folder, scope);
  const workTree = global.value("--work-tree") ?? scope.variable("GIT_WORK_TREE");
  const top = workTree ? under(folder, workTree) : gitFolder ? folder : found.top;
  const files = workingTreeChanges(git, workTree ? top : folder, top, scope);
  if (!files) return [OTHER_FILES];
  const historyFolder = gitFolder ? under(folder, gitFolder) : found.gitFolder;
  const history = verb === "clean" ? [] : [within(historyFolder, "modify")];
  const url = /^(push|pull|fetch|credential)$/.test(verb) && remoteUrl(operands[0] ?? "origin", found.gitFolder);
  const remote = url ? remoteChanges(verb, url, top, scope) : [];
  const runsCode =
    RUN_OTHER_PROGRAMS.test(verb) ||
    (!WITHOUT_HOOKS.test(verb) && (Boolean(gitFolder) || hasHooks(historyFolder, scope)));
  return [...history, ...files, ...remote, ...(runsCode ? [OTHER_FILES] : [])];
}

export const git: ProgramRule = {
  valued: "-c --git-dir --work-tree --namespace",
  enters: "-C",
  trustsArguments: true,
  stopsAtOperand: true,
  changes(_, scope, args) {
    const command = readGitCommand(args);
    if (command.has("--help")) return [];
    // A setting given with `-c` can name a program to run.
    const configured = command.global
      .values("-c")
      .some((setting) => !/^(user|color|init\.default|advice|protocol)/.test(setting));
    return [...gitChanges(command, scope), ...(configured ? [OTHER_FILES] : [])];
  },
};
