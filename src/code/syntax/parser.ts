// Tree-sitter, loaded one grammar at a time as each is needed. Works on any thread.
import { Language, type Node, Parser } from "web-tree-sitter";
import runtime from "web-tree-sitter/web-tree-sitter.wasm" with { type: "file" };
import { readAsset } from "../../runtime/asset.ts";
import { lazy, resource } from "../../runtime/resources.ts";
import { type Grammar, MAX_PARSE_MS } from "./languages.ts";

/** Where the runtime keeps grammars and trees. The sizes, in pages of 64 KiB, are those that it would choose itself. */
export const parserMemory = lazy(() => new WebAssembly.Memory({ initial: 512, maximum: 32_768 }));
export const startRuntime = lazy(() => Parser.init({ wasmBinary: readAsset(runtime), wasmMemory: parserMemory() }));
const parsers = resource(() => new Map<string, Promise<Parser>>());

async function load(grammar: Grammar): Promise<Parser> {
  await startRuntime();
  return new Parser().setLanguage(await Language.load(readAsset(grammar.wasm)));
}

export function parserFor(grammar: Grammar): Promise<Parser> {
  const parser = parsers.get().get(grammar.id) ?? load(grammar);
  parsers.get().set(grammar.id, parser);
  return parser;
}

function processorMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/**
 * What `read` makes of the syntax tree of `text`, or undefined if parsing takes over `deadlineMs` of processor time. On
 * a busy machine, an ordinary file can wait that long for its turn. The tree is freed afterwards, so `read` must return
 * plain data. Indices in it are UTF-16 units, as in `text`.
 */
export function withTree<T>(
  parser: Parser,
  text: string,
  read: (root: Node) => T,
  deadlineMs: number = MAX_PARSE_MS,
): T | undefined {
  const [onClock, inProcessor] = [performance.now() + deadlineMs, processorMs() + deadlineMs];
  const progressCallback = (): boolean => performance.now() > onClock && processorMs() > inProcessor;
  const tree = parser.parse(text, null, { progressCallback });
  if (!tree) {
    // Otherwise the next parse would resume this one.
    parser.reset();
    return undefined;
  }
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}
