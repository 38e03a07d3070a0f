/** What Belay knows of one language. docs/codemap.md lists the captures that the queries may use. */
export interface Grammar {
  id: string;
  /** As people write it. */
  name: string;
  /** In lower case, without the dot. */
  extensions: string[];
  /** Files known by their whole name. */
  fileNames?: string[];
  /** Programs that a `#!` line may name. */
  interpreters?: string[];
  /** Languages that can use each other's names share a family. The default is the id. */
  family?: string;
  /** The path of the parser, for `readAsset`. */
  wasm: string;
  /** The types of the nodes that are names. */
  identifiers: string[];
  /** The types of the nodes that hold code which the parser leaves as plain text. */
  unparsed?: string[];
  /** Matches the signatures of what other files cannot use. The default is the word `private`. */
  hidden?: RegExp;
  /** Blanks out what would mislead the parser. Every other character keeps its place. */
  prepare?(text: string): string;
  /** Blanks strings and comments, so that names can be found in what was blanked or left as plain text. */
  onlyCode?(text: string): string;
  definitions: string;
  calls: string;
}
