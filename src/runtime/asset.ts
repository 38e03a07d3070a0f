import { readFileSync } from "node:fs";
import { COMPILED } from "./self.ts";

/** The bytes of a `.wasm`, font or token table imported `with { type: "file" }`, which the build packs with zstd. */
export function readAsset(path: string): Buffer {
  const bytes = readFileSync(path);
  return COMPILED ? Bun.zstdDecompressSync(bytes) : bytes;
}
