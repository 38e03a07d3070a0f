// Files that name programs which later run outside any sandbox: git's hooks and config, and chat clients' MCP configs.
// A restricted thread must not get a program of its own run through them.
import { foldCase } from "../workspace/letter-case.ts";

/** Where clients look for MCP servers and hooks, relative to a project. */
export const CLIENT_CONFIGS = [
  ".mcp.json",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".codex/config.toml",
  ".cursor/mcp.json",
  ".gemini/settings.json",
  ".github/mcp.json",
  ".opencode/opencode.json",
  ".vscode/mcp.json",
  ".zed/settings.json",
  "opencode.json",
  "opencode.jsonc",
];

/** A `.git` file and a `commondir` can point git at another folder's hooks and config. */
const IN_GIT = /\/\.git(?:$|\/(?:(?:modules|worktrees)\/.+\/)?(?:hooks(?:\/.*)?|config(?:\.worktree)?|commondir)$)/s;

export function runsLater(path: string): boolean {
  const folded = foldCase(path);
  return IN_GIT.test(folded) || CLIENT_CONFIGS.some((name) => folded.endsWith(`/${name}`));
}

/** The last part of each setting that names a program, or a place where git finds programs or further settings. */
const PROGRAM_SETTING =
  /(?:cmd|command|program|helper|driver|textconv|clean|smudge|process|editor|pager|askpass|fsmonitor|external|uploadpack|receivepack|gitproxy|hookspath|hook|filter|tool|browser|viewer|templatedir|worktree|vcs)$/;
const PROGRAM_SECTION = /^(?:alias|include|includeif|pager|protocol|hook|difftool|mergetool|man|browser|sendemail)\./;

/** Whether a git setting, with its name as `git config --list` prints it, can make git run something. */
export function settingRuns(name: string, value: string): boolean {
  // `git submodule` writes this one for each submodule, pointing up at its own work tree.
  if (name === "core.worktree") return !value.startsWith("../");
  return (
    PROGRAM_SETTING.test(name) || PROGRAM_SECTION.test(name) || /^(?:!|ext::)/.test(value) || /^url\.ext::/.test(name)
  );
}
