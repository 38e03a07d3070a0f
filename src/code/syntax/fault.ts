/** What a parser objects to. Lines count from 1. */
export interface Fault {
  line: number;
  /** Set where the parser can only say that the fault is somewhere from `line` to here. */
  lastLine?: number;
  message: string;
  /** Something is left unpaired. That is no echo of another fault, wherever it shows. */
  certain?: boolean;
}

/** The faults of each text, whose lines end in LF. Rejects when it cannot tell. */
export type Checker = (texts: string[]) => Promise<Fault[][]>;

export function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
