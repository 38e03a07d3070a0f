// Reads SEARCH/REPLACE blocks.
import { Refusal } from "../../runtime/refusal.ts";
import { withLineFeeds } from "../lines.ts";

/** A search and its replacement. The matcher takes them with line feeds as line ends. */
export interface SearchPair {
  search: string;
  replace: string;
  /**
   * It came from a block, whose syntax adds a final newline. That newline is ignored when a match ends inside a line.
   */
  block: boolean;
  /** The line given by `<<<<<<< SEARCH @line`. */
  line?: number;
}

const OPENING = /^<{5,9} ?SEARCH>?\s*(?:@\s*(\d+)(?:-\d+)?\s*)?$/;
const DIVIDER = /^={7}\s*$/;
const MISCOUNTED_DIVIDER = /^={5,9}\s*$/;
const CLOSING = /^>{5,9} ?REPLACE\s*$/;

const FORM = "A block is these lines: <<<<<<< SEARCH, the old text, =======, the new text, >>>>>>> REPLACE.";
const USE_FIELDS = "For text that holds such lines, use EditFiles with the search and replace fields.";

export const opensWithBlock = (text: string): boolean => /^\s*(?:```.*\r?\n)?<{5,9} ?SEARCH\b/.test(text);
export const holdsBlock = (text: string): boolean => /^<{5,9} ?SEARCH\b/m.test(text);

const joined = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

function pairOf(body: string[], number: number, line: string | undefined): SearchPair {
  const marker = body.some((text) => DIVIDER.test(text)) ? DIVIDER : MISCOUNTED_DIVIDER;
  const at = body.findIndex((text) => marker.test(text));
  if (at < 0) throw new Refusal(`Block ${number} has no ======= line. ${FORM}`);
  if (body.findLastIndex((text) => marker.test(text)) > at) {
    throw new Refusal(`Block ${number} has more than one ======= line, so its halves are unclear. ${USE_FIELDS}`);
  }
  const [search, replace] = [joined(body.slice(0, at)), joined(body.slice(at + 1))];
  return { search, replace, block: true, line: line ? Number(line) : undefined };
}

/** Text between blocks, such as a code fence, is ignored. A marker there means that a block is broken. */
export function parseBlocks(content: string): SearchPair[] {
  const pairs: SearchPair[] = [];
  let open: { body: string[]; line?: string } | undefined;
  const unclosed = (): Refusal => new Refusal(`Block ${pairs.length + 1} has no >>>>>>> REPLACE line. ${FORM}`);
  for (const [index, text] of withLineFeeds(content.trimStart()).split("\n").entries()) {
    const opening = OPENING.exec(text);
    if (opening) {
      if (open) throw unclosed();
      open = { body: [], line: opening[1] };
    } else if (open && CLOSING.test(text)) {
      pairs.push(pairOf(open.body, pairs.length + 1, open.line));
      open = undefined;
    } else if (open) {
      open.body.push(text);
    } else if (/^\s*(?:<{5,9} ?SEARCH|={7}\s*$|>{5,9} ?REPLACE)/.test(text)) {
      throw new Refusal(`Line ${index + 1} of the blocks is a marker out of place or misspelled. ${FORM}`);
    }
  }
  if (open) throw unclosed();
  if (!pairs.length) throw new Refusal(`The text holds no SEARCH/REPLACE block. ${FORM}`);
  return pairs;
}
