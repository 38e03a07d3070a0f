// Which ignore files bind in a folder, in git's order: the nearest .gitignore, those above it, the repository's
// info/exclude, the user's excludes file.
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { configHome } from "../store/folders.ts";
import { gitConfig } from "./git.ts";
import { compileIgnoreFile, type Verdict } from "./ignore-file.ts";
import { readPlainFile, statsOf } from "./plain-file.ts";
import { findRepository, type Repository, repositoryAt } from "./repository.ts";

interface Layer {
  verdict: Verdict;
  /** The length of the absolute path, with its last slash, of the folder that the rules are relative to. */
  offset: number;
}

interface Defaults {
  /** The text of the rules that bind in every repository. */
  text: string;
  ignoreCase: boolean;
}

export interface Rules {
  /** Strongest first. */
  layers: Layer[];
  defaults: Defaults;
}

const DEPENDENCIES = "node_modules/\n__pycache__/\n.venv/\n.tox/\n.mypy_cache/\n.pytest_cache/\n.hg/\n.svn/\n.jj/\n";
const IGNORE_FILE_BYTES = 2 ** 20;
const REMEMBERED = 256;

const withSlash = (folder: string): string => (folder.endsWith("/") ? folder : `${folder}/`);
const textOf = (path: string): string => new TextDecoder().decode(readPlainFile(path, IGNORE_FILE_BYTES)?.bytes);

function remembered<Value>(memory: Map<string, Value>, key: string, make: () => Value): Value {
  if (!memory.has(key)) {
    if (memory.size >= REMEMBERED) memory.clear();
    memory.set(key, make());
  }
  return memory.get(key) as Value;
}

const verdicts = new Map<string, Verdict>();

function withText(rules: Rules, folder: string, text: string): Rules {
  if (!text) return rules;
  const { ignoreCase } = rules.defaults;
  const verdict = remembered(verdicts, `${ignoreCase}${text}`, () => compileIgnoreFile(text, ignoreCase));
  return { ...rules, layers: [{ verdict, offset: withSlash(folder).length }, ...rules.layers] };
}

const stampOf = (path: string): string => `${path} ${statsOf(path)?.ctimeMs}`;

const configs = new Map<string, ReturnType<typeof gitConfig>>();

/** Git is asked again only when a config file has changed, since starting it takes longer than a small walk. */
async function defaultsFor(repository: Repository | undefined, extra: string): Promise<Defaults> {
  const files = [join(homedir(), ".gitconfig"), join(configHome(), "git/config")];
  const config =
    repository &&
    (await remembered(configs, [...files, join(repository.commonDir, "config")].map(stampOf).join(), () =>
      gitConfig(repository.root, "^core\\.(excludesfile|ignorecase)$"),
    ));
  const named = config?.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir);
  const path = resolve(repository?.root ?? "/", named ?? join(configHome(), "git/ignore"));
  return { text: extra + textOf(path), ignoreCase: /^(true|yes|on|1)$/i.test(config?.get("core.ignorecase") ?? "") };
}

function freshRules(defaults: Defaults, folder: string, repository?: Repository): Rules {
  const rules = withText({ layers: [], defaults }, folder, defaults.text);
  return repository ? withText(rules, folder, textOf(join(repository.commonDir, "info/exclude"))) : rules;
}

/** The rules inside `folder`, given those that bind around it. A caller that has listed it knows what it holds. */
export function rulesInside(around: Rules, folder: string, hasGit = true, hasIgnoreFile = true): Rules {
  const repository = hasGit ? repositoryAt(folder) : undefined;
  const rules = repository ? freshRules(around.defaults, folder, repository) : around;
  return hasIgnoreFile ? withText(rules, folder, textOf(join(folder, ".gitignore"))) : rules;
}

/** `folder` is absolute and ends in "/", as does the `name` of a folder. */
export function isIgnored(rules: Rules, folder: string, name: string): boolean {
  for (const { verdict, offset } of rules.layers) {
    const ignored = verdict(folder.slice(offset) + name, name);
    if (ignored !== undefined) return ignored;
  }
  return false;
}

/**
 * The rules that bind around `start`, which is `root` or lies in it. Whoever starts in an ignored folder wants to see
 * it, so the rules that hide it are dropped.
 */
export async function rulesAround(root: string, start: string, skipDependencies = false): Promise<Rules> {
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
 * Tells whether a path relative to `root` is ignored, or lies in an ignored folder or in `.git`. Each ignore file is
 * read once, so make a new test when one changes.
 */
export async function ignoreTest(root: string): Promise<(path: string, isFolder: boolean) => boolean> {
  const known = new Map<string, Rules | undefined>([[".", rulesInside(await rulesAround(root, root), root)]]);

  function inside(folder: string): Rules | undefined {
    if (known.has(folder)) return known.get(folder);
    const rules = test(folder, true) ? undefined : rulesInside(inside(dirname(folder)) as Rules, join(root, folder));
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
