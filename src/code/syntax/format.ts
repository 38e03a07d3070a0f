// Which syntax a file is held to.
import { basename, extname } from "node:path";
import { languageOf } from "./languages.ts";

/** A grammar's id, or one of `declarations` (`.d.ts`), `json`, `jsonc`, `yaml` and `toml`. */
export type Format = string;

const BY_NAME: [RegExp, Format][] = [
  [/\.d(\.\w+)?\.[cm]?ts$/, "declarations"],
  [/^([tj]sconfig|\.?devcontainer|deno|biome|turbo|tslint|typedoc|api-extractor|wrangler|nx)\b.*\.json$/, "jsonc"],
  [/^(appsettings|launchSettings|settings|launch|tasks|keybindings|language-configuration)\b.*\.json$/, "jsonc"],
  [/^\.\w+rc\.json$|^\.(babel|swc|jshint)rc$|^bun\.lock$|\.(jsonc|code-workspace|code-snippets)$/, "jsonc"],
  [/\.(json|geojson|webmanifest|ipynb)$|^(composer|flake|Pipfile)\.lock$/i, "json"],
  [/\.ya?ml$/i, "yaml"],
  [/\.toml$|^(Cargo|poetry|uv)\.lock$|^Pipfile$/i, "toml"],
  [/^\.(bashrc|bash_profile|bash_aliases|profile|envrc)$|^PKGBUILD$/, "bash"],
  [/^(Gem|Rake|Vagrant|Pod|Brew)file$/, "ruby"],
];

const BY_INTERPRETER: Record<string, Format> = {
  sh: "bash",
  dash: "bash",
  bash: "bash",
  python: "python",
  node: "javascript",
  ruby: "ruby",
  php: "php",
  lua: "lua",
  elixir: "elixir",
};

/** Grammars that serve the code map, but have not been measured as judges of validity. */
const UNJUDGED = new Set(["kotlin", "scala", "zig"]);

/** Text that has a known extension and another syntax: Flow, and Objective-C in a header. */
const FOREIGN: Record<Format, RegExp> = {
  javascript: /^[ \t]*(\/\/|\/?\*+)[ \t]*@flow\b/m,
  cpp: /^@(interface|protocol|class)\b/m,
};

export function formatOf(path: string, text: string): Format | undefined {
  const name = basename(path);
  const program = /^#!\s*\S*\/(?:env\s+(?:-\S+\s+)*)?([a-z]+)/.exec(text.slice(0, 200))?.[1];
  const named = BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? languageOf(name)?.id;
  // A `.sh` file may be written for zsh, and only its first line tells.
  const format = program && (named === "bash" || !extname(name)) ? BY_INTERPRETER[program] : named;
  if (format === "json" && /\/\.(vscode|zed|devcontainer)\//.test(path)) return "jsonc";
  return typeof format !== "string" || UNJUDGED.has(format) || FOREIGN[format]?.test(text) ? undefined : format;
}
