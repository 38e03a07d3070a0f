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

/** The extensions that are not the name of a Prism grammar already. */
const GRAMMARS = new Map(
  Object.entries({
    js: "mjs cjs jsx",
    ts: "mts cts tsx",
    rust: "rs",
    cpp: "h cc hpp",
    bash: "zsh",
    html: "vue svelte",
  }).flatMap(([grammar, extensions]) => extensions.split(" ").map((extension) => [extension, grammar])),
);

export const colour: Colourer = (path, text) => {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const grammar = Prism.languages[GRAMMARS.get(extension) ?? extension];
  const kinds: string[] = [];
  function add(tokens: Prism.TokenStream, kind: string): void {
    if (typeof tokens === "string") for (let left = tokens.length; left; left--) kinds.push(kind);
    else if (Array.isArray(tokens)) for (const token of tokens) add(token, kind);
    else add(tokens.content, tokens.type);
  }
  if (typeof grammar === "object") add(Prism.tokenize(text, grammar), "");
  return kinds;
};
