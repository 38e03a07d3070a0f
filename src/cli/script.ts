// `belay script <file> <arguments…>` runs a language server that is written for Node, where Node is not installed.
import { createRequire } from "node:module";
import { Refusal } from "../runtime/refusal.ts";

export function run([file, ...args]: string[]): void {
  if (!file) throw new Refusal("script is started by Belay itself.");
  process.argv = [process.execPath, file, ...args];
  createRequire(file)(file);
}
