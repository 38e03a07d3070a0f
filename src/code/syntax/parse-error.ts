/** A syntax error as a parser reports it. Lines count from 1. */
export interface ParseError {
  line: number;
  /** Set where the parser can only say that the error is somewhere from `line` to here. */
  lastLine?: number;
  message: string;
  /** Set for an unpaired bracket, quote or keyword, which is a real error and never a consequence of another one. */
  certain?: boolean;
}

/** The errors of each text, whose lines end in LF. Rejects if the parser fails or runs out of time. */
export type SyntaxChecker = (texts: string[]) => Promise<ParseError[][]>;

export function lineOfOffset(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
