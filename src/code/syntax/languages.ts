// The languages that Belay can parse. Importing this loads no parser.

import { bash } from "../../../grammars/bash/index.ts";
import { c } from "../../../grammars/c/index.ts";
import { cpp } from "../../../grammars/cpp/index.ts";
import { csharp } from "../../../grammars/csharp/index.ts";
import { elixir } from "../../../grammars/elixir/index.ts";
import { go } from "../../../grammars/go/index.ts";
import type { Grammar } from "../../../grammars/grammar.ts";
import { java } from "../../../grammars/java/index.ts";
import { javascript } from "../../../grammars/javascript/index.ts";
import { kotlin } from "../../../grammars/kotlin/index.ts";
import { lua } from "../../../grammars/lua/index.ts";
import { php } from "../../../grammars/php/index.ts";
import { python } from "../../../grammars/python/index.ts";
import { ruby } from "../../../grammars/ruby/index.ts";
import { rust } from "../../../grammars/rust/index.ts";
import { scala } from "../../../grammars/scala/index.ts";
import { tsx } from "../../../grammars/tsx/index.ts";
import { typescript } from "../../../grammars/typescript/index.ts";
import { zig } from "../../../grammars/zig/index.ts";

export type { Grammar };

export const LANGUAGES: Grammar[] = [
  javascript,
  typescript,
  tsx,
  python,
  go,
  rust,
  c,
  cpp,
  java,
  csharp,
  ruby,
  php,
  lua,
  elixir,
  bash,
  kotlin,
  scala,
  zig,
];

const byExtension = new Map(LANGUAGES.flatMap((grammar) => grammar.extensions.map((name) => [name, grammar])));

const byFileName = new Map(LANGUAGES.flatMap((grammar) => (grammar.fileNames ?? []).map((name) => [name, grammar])));

export function languageOf(path: string): Grammar | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const dot = name.lastIndexOf(".");
  return dot < 0 ? byFileName.get(name) : byExtension.get(name.slice(dot + 1).toLowerCase());
}

/** The language that a script's `#!` line names. */
export function languageOfScript(text: string): Grammar | undefined {
  const words = /^#!.*/.exec(text.slice(0, 200))?.[0].split(/[^a-z]+/) ?? [];
  return LANGUAGES.find(({ interpreters }) => interpreters?.some((name) => words.includes(name)));
}

export function languageById(id: string): Grammar {
  const grammar = LANGUAGES.find((candidate) => candidate.id === id);
  if (!grammar) throw new Error(`no grammar is named ${id}`);
  return grammar;
}

export const MAX_PARSE_BYTES = 2 << 20;
export const MAX_PARSE_MS = 2000;
