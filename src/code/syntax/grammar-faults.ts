// Judges a text by its tree-sitter grammar, with what each language needs beyond that.
import { cFaults } from "./c-faults.ts";
import type { Fault } from "./fault.ts";
import { withoutGaps } from "./grammar-gaps.ts";
import { indentationFaults } from "./indentation.ts";
import { languageById } from "./languages.ts";
import { parserFor } from "./parser.ts";
import { treeFaults } from "./tree-faults.ts";

/** Keywords alone on a line, which a grammar takes for names where no block is open. */
const CLOSING_WORDS: Record<string, RegExp> = {
  ruby: /(?:end|else|ensure)$(?<=(?<!\.\n)^[ \t]*(?:end|else|ensure))/gm,
  elixir: /(?:end|else)$(?<=^[ \t]*(?:end|else))/gm,
  bash: /(?:fi|done|esac|else)$(?<=^[ \t]*(?:fi|done|esac|else))/gm,
};

export async function grammarFaults(id: string, text: string): Promise<Fault[]> {
  const parser = await parserFor(languageById(id));
  if (id === "c" || id === "cpp") return cFaults(parser, text);
  const first = treeFaults(parser, text, CLOSING_WORDS[id]);
  const older = first.length ? withoutGaps(id, text) : text;
  const faults = older === text ? first : treeFaults(parser, older, CLOSING_WORDS[id]);
  return id === "python" && !faults.length ? indentationFaults(text) : faults;
}
