/** What Belay knows of one language. */
export interface Grammar {
  id: string;
  /** As people write it. */
  name: string;
  /** In lower case, without the dot. */
  extensions: string[];
  /** The path of the parser, for `readAsset`. */
  wasm: string;
}
