// Judges a text by its tree-sitter grammar, with what each language needs beyond that.
import { cFaults } from "./c-faults.ts";
import type { Fault } from "./fault.ts";
import { indentationFaults } from "./indentation.ts";
import { languageById } from "./languages.ts";
import { parserFor } from "./parser.ts";
import { oneBranch } from "./preprocessor.ts";
import { treeFaults } from "./tree-faults.ts";

/** Valid syntax that a grammar does not know, and what it is given instead. No rewrite changes a line's number. */
const GAPS: Record<string, [RegExp, string][]> = {
  rust: [[/\btry!/g, "attempt!"]],
};

/** Keywords alone on a line, which a grammar takes for names where no block is open. */
const CLOSING_WORDS: Record<string, RegExp> = {
  ruby: /(?<=^[ \t]*)(?:end|else|ensure)$/gm,
  elixir: /(?<=^[ \t]*)(?:end|else)$/gm,
  bash: /(?<=^[ \t]*)(?:fi|done|esac|else)$/gm,
};

export async function grammarFaults(id: string, source: string): Promise<Fault[]> {
  const parser = await parserFor(languageById(id));
  const text = (GAPS[id] ?? []).reduce((known, [gap, instead]) => known.replace(gap, instead), source);
  if (id === "c" || id === "cpp") return cFaults(parser, text);
  const faults = treeFaults(parser, text, CLOSING_WORDS[id]);
  if (id === "csharp" && faults.length && /^[ \t]*#\s*if/m.test(text))
    return treeFaults(parser, oneBranch(text, "first"));
  return id === "python" && !faults.length ? indentationFaults(text) : faults;
}
