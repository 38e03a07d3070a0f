// Runs git to read a repository. The server has no sandbox and a repository's config can name programs, so git is
// kept from running any, from writing, and from fetching.
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { messageOf } from "../runtime/refusal.ts";
import { isInside } from "./paths.ts";
import { findRepository, type Repository } from "./repository.ts";

export interface GitLimits {
  maxBytes?: number;
  timeoutMs?: number;
  input?: Buffer;
}

export interface GitOutput {
  /** Also true when the output was cut at `maxBytes`. */
  ok: boolean;
  text: string;
  cut: boolean;
  error: string;
}

export interface Git extends Repository {
  /** Runs in `root`. A diff needs `INERT_DIFF` too, a status `--ignore-submodules=dirty`. */
  run(args: string[], limits?: GitLimits): Promise<GitOutput>;
}

/** Keeps a diff from running programs. A submodule has its own config, so git must not look inside one either. */
export const INERT_DIFF = ["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"];

const INERT_SETTINGS = [
  // Empty, because git before 2.36 takes "false" for the name of a program.
  "core.fsmonitor=",
  "core.hooksPath=/dev/null",
  "log.showSignature=false",
  // `git diff` rewrites the index even with optional locks off.
  "diff.autoRefreshIndex=false",
  "core.quotePath=false",
  "color.ui=false",
];

/** Other GIT_ variables are dropped, because they could point git at a different repository. */
const KEPT_VARIABLE = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH)$/;

function environment(): Record<string, string | undefined> {
  const kept = Object.entries(process.env).filter(([name]) => KEPT_VARIABLE.test(name));
  // No protocol is allowed, or a partial clone would fetch what it lacks, through a command from its config.
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
}

const failure = (error: string): GitOutput => ({ ok: false, text: "", cut: false, error });

/**
 * PATH often leads into the project (`.venv/bin`) or a tool's cache, where a confined shell could leave a `git` for
 * the server to run. So the project is not searched, and the home folder only last.
 */
function findGit(root: string): string | null {
  const [home, folders] = [homedir(), (process.env.PATH ?? "").split(":").filter(isAbsolute)];
  const isProject = !isInside(home, root);
  const outside = folders.filter((folder) => !isProject || !isInside(folder, root));
  const ordered = outside.toSorted((a, b) => Number(isInside(a, home)) - Number(isInside(b, home)));
  return Bun.which("git", { PATH: ordered.join(":") });
}

/** Turns an argv into one that runs it in a sandbox, and gives the variables that it needs there. */
export type SandboxWrapper = (argv: string[]) => { argv: string[]; env: Record<string, string> };

async function spawnGit(
  cwd: string,
  args: string[],
  limits: GitLimits = {},
  wrap?: SandboxWrapper,
): Promise<GitOutput> {
  const { maxBytes = 16 * 2 ** 20, timeoutMs = 5000 } = limits;
  const program = findGit(cwd);
  if (!program) return failure("git is not installed");
  try {
    const argv = [program, "--no-pager", ...args];
    const wrapped = wrap?.(argv);
    const child = Bun.spawn(wrapped?.argv ?? argv, {
      cwd,
      env: { ...environment(), ...wrapped?.env },
      stdio: [limits.input ?? "ignore", "pipe", "pipe"],
      maxBuffer: maxBytes,
      timeout: timeoutMs,
      killSignal: "SIGKILL",
    });
    const [bytes, errors, code] = await Promise.all([child.stdout.bytes(), child.stderr.text(), child.exited]);
    const cut = bytes.length > maxBytes;
    const error = child.signalCode ? `git took over ${timeoutMs / 1000} s` : (errors.split("\n")[0] as string);
    const ok = cut || code === 0;
    return { ok, text: new TextDecoder().decode(bytes.subarray(0, maxBytes)), cut, error: ok ? "" : error };
  } catch (error) {
    return failure(messageOf(error));
  }
}

/** The settings whose lower-case names match `pattern`, later ones winning. Nothing if they cannot be read whole. */
export async function gitConfig(
  folder: string,
  pattern: string,
  wrap?: SandboxWrapper,
): Promise<Map<string, string> | undefined> {
  const output = await spawnGit(folder, ["config", "-z", "--get-regexp", pattern], { timeoutMs: 2000 }, wrap);
  // With no match git fails and says nothing.
  if (output.cut || (!output.ok && output.error)) return undefined;
  return new Map(parseConfig(output.text));
}

function parseConfig(text: string): [name: string, value: string][] {
  const entries = text.split("\0").slice(0, -1);
  return entries.map((entry) => [entry.replace(/\n.*/s, ""), entry.match(/\n(.*)/s)?.[1] ?? "true"]);
}

/**
 * Git for the repository around `folder`, if there is one. Open it again for each call, because it disables only the
 * filters that are configured when it is opened. `wrap` sandboxes git where the config could change after that.
 */
export async function openGit(folder: string, wrap?: SandboxWrapper): Promise<Git | undefined> {
  const repository = findRepository(folder);
  if (!repository) return undefined;
  const { root } = repository;
  const filters = await gitConfig(root, "^filter\\..*\\.(clean|smudge|process|required)$", wrap);
  const names = [...(filters?.keys() ?? [])];
  // A filter cannot be disabled with `-c` if its name holds "=" or is not UTF-8.
  if (!filters || names.some((name) => /[=\uFFFD]/.test(name))) {
    const why = findGit(root) ? "its config is unreadable or has a filter that cannot be turned off" : undefined;
    return { ...repository, run: async () => failure(why ?? "git is not installed") };
  }
  const settings = [...INERT_SETTINGS, ...names.map((name) => `${name}=`)].flatMap((setting) => ["-c", setting]);
  // `core.worktree` could otherwise make git read files elsewhere.
  const start = [`--work-tree=${root}`, "--literal-pathspecs", ...settings];
  return { ...repository, run: (args, limits) => spawnGit(root, [...start, ...args], limits, wrap) };
}

/** The settings in the text of one config file, given as Latin-1, without following its includes. Nothing if git cannot read it. */
export async function gitConfigIn(text: string): Promise<[name: string, value: string][] | undefined> {
  const output = await spawnGit("/", ["config", "-z", "--list", "--file", "-"], { input: Buffer.from(text, "latin1") });
  return output.ok && !output.cut ? parseConfig(output.text) : undefined;
}
