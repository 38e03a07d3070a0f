// Syntax colours for diffs. Prism only splits the text into tokens here, and never makes HTML.
import Prism from "prismjs";
import "prismjs/components/prism-bash.js";
import "prismjs/components/prism-c.js";
import "prismjs/components/prism-cpp.js";
import "prismjs/components/prism-csharp.js";
import "prismjs/components/prism-go.js";
import "prismjs/components/prism-java.js";
import "prismjs/components/prism-json.js";
import "prismjs/components/prism-kotlin.js";
import "prismjs/components/prism-python.js";
import "prismjs/components/prism-ruby.js";
import "prismjs/components/prism-rust.js";
import "prismjs/components/prism-sql.js";
import "prismjs/components/prism-swift.js";
import "prismjs/components/prism-toml.js";
import "prismjs/components/prism-typescript.js";
import "prismjs/components/prism-yaml.js";
import type { Colourer } from "../shared/review.ts";

/** Maps each word of a value to its key. */
const byWord = (lists: Record<string, string>): Map<string, string> =>
  new Map(Object.entries(lists).flatMap(([name, words]) => words.split(" ").map((word) => [word, name])));

/** The extensions that are not the name of a Prism grammar already. */
const GRAMMARS = byWord({
  js: "mjs cjs jsx",
  ts: "mts cts tsx",
  rust: "rs",
  cpp: "h cc hpp",
  bash: "zsh",
  html: "vue svelte",
});

/** Prism's tokens by the colour that they get. The rest stay plain. */
const KINDS = byWord({
  comment: "comment",
  keyword: "keyword tag selector",
  string: "string char attr-value triple-quoted-string raw-string",
  value: "number boolean constant class-name",
  name: "function function-definition function-variable property key attr-name",
});

export const colour: Colourer = (path, text) => {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const grammar = Prism.languages[GRAMMARS.get(extension) ?? extension];
  const kinds: string[] = [];
  function add(tokens: Prism.TokenStream, kind: string): void {
    if (typeof tokens === "string") for (let left = tokens.length; left; left--) kinds.push(kind);
    else if (Array.isArray(tokens)) for (const token of tokens) add(token, kind);
    else add(tokens.content, KINDS.get(tokens.type) ?? "");
  }
  if (typeof grammar === "object") add(Prism.tokenize(text, grammar), "");
  return kinds;
};
