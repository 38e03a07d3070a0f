// Which ignore files apply in a folder, in git's order: the nearest .gitignore, those above it, the repository's
// info/exclude, the user's excludes file.
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { resource } from "../runtime/resources.ts";
import { configHome } from "../store/folders.ts";
import { gitConfig } from "./git.ts";
import { compileIgnoreFile, type IgnoreMatcher } from "./ignore-file.ts";
import { readPlainFile, stampOf, statsOf } from "./plain-file.ts";
import { findRepository, type Repository, repositoryAt } from "./repository.ts";

interface IgnoreLayer {
  matcher: IgnoreMatcher;
  /** The length of the absolute path, with its last slash, of the folder that the rules are relative to. */
  offset: number;
}

interface IgnoreDefaults {
  /** The text of the rules that apply in every repository. */
  text: string;
  ignoreCase: boolean;
}

export interface IgnoreRules {
  /** In order of precedence. */
  layers: IgnoreLayer[];
  defaults: IgnoreDefaults;
}

const DEPENDENCIES = "node_modules/\n__pycache__/\n.venv/\n.tox/\n.mypy_cache/\n.pytest_cache/\n.hg/\n.svn/\n.jj/\n";
const IGNORE_FILE_BYTES = 2 ** 20;
const MAX_CACHED = 256;

const withSlash = (folder: string): string => (folder.endsWith("/") ? folder : `${folder}/`);
/** Git reads an ignore file as bytes and skips only a UTF-8 byte order mark, so no other encoding is detected. */
const textOf = (path: string): string => new TextDecoder().decode(readPlainFile(path, IGNORE_FILE_BYTES)?.bytes);

function cached<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  if (!cache.has(key)) {
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, make());
  }
  return cache.get(key) as Value;
}

const matchersByText = resource(() => new Map<string, IgnoreMatcher>());

function withText(rules: IgnoreRules, folder: string, text: string): IgnoreRules {
  if (!text) return rules;
  const { ignoreCase } = rules.defaults;
  const matcher = cached(matchersByText.get(), `${ignoreCase}${text}`, () => compileIgnoreFile(text, ignoreCase));
  return { ...rules, layers: [{ matcher, offset: withSlash(folder).length }, ...rules.layers] };
}

const configKey = (paths: string[]): string => paths.map((path) => `${path} ${stampOf(statsOf(path))}`).join();

const gitConfigs = resource(() => new Map<string, ReturnType<typeof gitConfig>>());

/** Git is asked again only when a config file has changed, since starting it takes longer than a small walk. */
async function defaultsFor(repository: Repository | undefined, extra: string): Promise<IgnoreDefaults> {
  const files = [join(homedir(), ".gitconfig"), join(configHome(), "git/config")];
  const config =
    repository &&
    (await cached(gitConfigs.get(), configKey([...files, join(repository.commonDir, "config")]), () =>
      gitConfig(repository.root, "^core\\.(excludesfile|ignorecase)$"),
    ));
  const named = config?.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir);
  const path = resolve(repository?.root ?? "/", named ?? join(configHome(), "git/ignore"));
  return { text: extra + textOf(path), ignoreCase: /^(true|yes|on|1)$/i.test(config?.get("core.ignorecase") ?? "") };
}

function freshRules(defaults: IgnoreDefaults, folder: string, repository?: Repository): IgnoreRules {
  const rules = withText({ layers: [], defaults }, folder, defaults.text);
  return repository ? withText(rules, folder, textOf(join(repository.commonDir, "info/exclude"))) : rules;
}

/** The rules inside `folder`, given those that apply around it. The two flags save a `stat` each. */
export function rulesInside(around: IgnoreRules, folder: string, hasGit = true, hasIgnoreFile = true): IgnoreRules {
  const repository = hasGit ? repositoryAt(folder) : undefined;
  const rules = repository ? freshRules(around.defaults, folder, repository) : around;
  return hasIgnoreFile ? withText(rules, folder, textOf(join(folder, ".gitignore"))) : rules;
}

export const areSameRules = ({ layers: a }: IgnoreRules, { layers: b }: IgnoreRules): boolean =>
  a.length === b.length && a.every(({ matcher, offset }, at) => matcher === b[at]?.matcher && offset === b[at].offset);

/** `folder` is absolute and ends in "/", as does the `name` of a folder. */
export function isIgnored(rules: IgnoreRules, folder: string, name: string): boolean {
  for (const { matcher, offset } of rules.layers) {
    const ignored = matcher(folder.slice(offset) + name, name);
    if (ignored !== undefined) return ignored;
  }
  return false;
}

/**
 * The rules that apply around `start`, which is `root` or lies in it. If `start` is itself ignored, the caller
 * has asked to see it, so the rules that hide it are dropped.
 */
export async function rulesAround(root: string, start: string, skipDependencies = false): Promise<IgnoreRules> {
  const repository = findRepository(root);
  const defaults = await defaultsFor(repository, skipDependencies ? DEPENDENCIES : "");
  let folder = repository?.root ?? root;
  let rules = freshRules(defaults, folder);
  for (const name of relative(folder, start).split("/").filter(Boolean)) {
    rules = rulesInside(rules, folder);
    const hidden = isIgnored(rules, withSlash(folder), `${name}/`);
    folder = join(folder, name);
    if (hidden) rules = freshRules(defaults, folder);
  }
  return rules;
}

/**
 * Tells by the rules alone, whatever git tracks, whether a path relative to `root` is ignored, or lies in an ignored folder or in `.git`. Each ignore file is
 * read once, so make a new test when one changes.
 */
export async function ignoreTest(root: string): Promise<(path: string, isFolder: boolean) => boolean> {
  const known = new Map<string, IgnoreRules | undefined>([[".", rulesInside(await rulesAround(root, root), root)]]);

  function inside(folder: string): IgnoreRules | undefined {
    if (known.has(folder)) return known.get(folder);
    const rules = test(folder, true)
      ? undefined
      : rulesInside(inside(dirname(folder)) as IgnoreRules, join(root, folder));
    known.set(folder, rules);
    return rules;
  }

  function test(path: string, isFolder: boolean): boolean {
    if (path === "" || path === ".") return false;
    const [parent, name] = [dirname(path), path.slice(path.lastIndexOf("/") + 1)];
    const rules = inside(parent);
    return !rules || name === ".git" || isIgnored(rules, withSlash(join(root, parent)), isFolder ? `${name}/` : name);
  }

  return test;
}
