// Judges a text by its tree-sitter grammar, with what each language needs beyond that.
import { cFaults } from "./c-faults.ts";
import type { Fault } from "./fault.ts";
import { indentationFaults } from "./indentation.ts";
import { languageById } from "./languages.ts";
import { parserFor } from "./parser.ts";
import { firstBranches } from "./preprocessor.ts";
import { treeFaults } from "./tree-faults.ts";

export async function grammarFaults(id: string, text: string): Promise<Fault[]> {
  const parser = await parserFor(languageById(id));
  if (id === "c" || id === "cpp") return cFaults(parser, text);
  const faults = treeFaults(parser, text);
  if (id === "csharp" && faults.length && /^[ \t]*#\s*if/m.test(text)) return treeFaults(parser, firstBranches(text));
  return id === "python" && !faults.length ? indentationFaults(text) : faults;
}
