// Detects a file's syntax from its name and content.
import { basename, extname } from "node:path";
import { languageOf } from "./languages.ts";

/** A grammar's id, or one of `declarations` (`.d.ts`), `json`, `jsonc`, `yaml`, `toml` and `make`. */
export type Syntax = string;

const BY_NAME: [RegExp, Syntax][] = [
  [/\.d(\.\w+)?\.[cm]?ts$/, "declarations"],
  [/([tj]sconfig|eslintrc|devcontainer|appsettings|language-configuration|-(color|icon)-theme).*\.json$/i, "jsonc"],
  [/^(deno|biome|turbo|tslint|typedoc|tsdoc|api-extractor|wrangler|nx|rush|angular|knip|babel)\b.*\.json$/, "jsonc"],
  [/^\.?(cspell|dprint|markdownlint|renovate|pyrightconfig|omnisharp|opencode)\b.*\.json$/i, "jsonc"],
  [/^(launchSettings|settings|launch|tasks|keybindings)\b.*\.json$/, "jsonc"],
  [/^\.\w+rc\.json$|^\.(babel|swc|jshint)rc$|^bun\.lock$|\.(jsonc|code-workspace|code-snippets)$/, "jsonc"],
  [/\.(json|geojson|webmanifest|ipynb)$|^(composer|flake|Pipfile)\.lock$/i, "json"],
  [/\.ya?ml$/i, "yaml"],
  [/\.toml$|^(Cargo|poetry|uv)\.lock$|^Pipfile$/i, "toml"],
  [/^\.(bashrc|bash_profile|bash_aliases|profile|envrc)$|^PKGBUILD$/, "bash"],
  [/^(Gem|Rake|Vagrant|Pod|Brew)file$/, "ruby"],
  [/^(GNUm|[Mm])akefile(\.(am|in|inc|common|local|rules))?$|\.(mk|make)$/, "make"],
];

/** Folders whose JSON files may all have comments. */
const JSONC_FOLDER = /(^|\/)(\.vscode|\.zed|\.devcontainer|\.config\/zed|Code\/User|\.?[tj]sconfigs?)\//;
/** A tsconfig can have any name. Other files may declare that they have comments in an editor's mode line. */
const JSONC_CONTENT =
  /"compilerOptions"\s*:|"(extends|\$schema)"\s*:\s*"[^"\n]*[tj]sconfig|"references"\s*:\s*\[[^[\]]*"path"|^\/[/*].*\bjsonc\b/;
/** These are strict JSON even if they hold settings for TypeScript. */
const STRICT_JSON = /^(package|package-lock|composer)\.json$|(?<!\.json)$/;

const BY_INTERPRETER: Record<string, Syntax> = {
  sh: "bash",
  dash: "bash",
  bash: "bash",
  python: "python",
  node: "javascript",
  ruby: "ruby",
  php: "php",
  lua: "lua",
  make: "make",
  elixir: "elixir",
};

/** The code map uses these grammars, but their rate of false errors has not been measured. */
const UNCHECKED = new Set(["kotlin", "scala", "zig"]);

/** Text that has a known extension and another syntax: Flow, Objective-C in a header, and Microsoft's NMAKE. */
const FOREIGN: Record<Syntax, RegExp> = {
  javascript: /^[ \t]*(\/\/|\/?\*+)[ \t]*@flow\b/m,
  cpp: /^@(interface|protocol|class)\b/m,
  make: /^![ \t]*(if|include)/im,
};

export function syntaxOf(path: string, text: string): Syntax | undefined {
  const name = basename(path);
  const program = /^#!\s*\S*\/(?:env\s+(?:-\S+\s+)*)?([a-z]+)/.exec(text.slice(0, 200))?.[1];
  const named = BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? languageOf(name)?.id;
  // A `.sh` file may be written for zsh, and only its first line tells.
  const syntax = program && (named === "bash" || !extname(name)) ? BY_INTERPRETER[program] : named;
  if (syntax === "json" && !STRICT_JSON.test(name) && (JSONC_FOLDER.test(path) || JSONC_CONTENT.test(text)))
    return "jsonc";
  return typeof syntax !== "string" || UNCHECKED.has(syntax) || FOREIGN[syntax]?.test(text) ? undefined : syntax;
}
