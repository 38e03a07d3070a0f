// Picks out of a terminal's byte stream what the guardian must act on. The result never depends on where reads end.

export interface Mark {
  type: "mark";
  kind: string;
  value: string;
  cwd: string;
}

export type StreamEvent =
  | Mark
  | { type: "text" | "query"; bytes: Buffer }
  | { type: "alternate-screen" | "application-keys"; on: boolean; bytes: Buffer };

const ESC = 0x1b;
const MAX_MARK = 16_384;

const MODE = String.raw`\x1b\[\?([\d;]{1,24})([hl])`;
/** Requests for the cursor, the terminal's kind, a mode, a size or a colour. */
const QUERY = String.raw`\x1b\[(?:\??[56]n|>?0?c|\??\d{1,5}\$p|\?u|>0?q|1[468]t)|\x1b\]1[012];\?(?:\x07|\x1b\\)`;
const UNFINISHED = /\x1b(?:\[[?>]?[\d;]{0,24}\$?|\](?:1[012]?(?:;(?:\?\x1b?)?)?)?)?$/;

function modePiece(numbers: string, on: boolean, bytes: Buffer): StreamEvent | undefined {
  const modes = numbers.split(";");
  if (modes.some((mode) => ["1049", "1047", "47"].includes(mode))) return { type: "alternate-screen", on, bytes };
  return modes.includes("1") ? { type: "application-keys", on, bytes } : undefined;
}

/** Where the end of `text` stops being certain: a mark or a sequence may be on its way. */
function uncertainFrom(text: string, opening: string): number {
  const opened = text.lastIndexOf(opening);
  if (opened >= 0 && text.length - opened <= MAX_MARK) return opened;
  const near = Math.max(0, text.length - 64);
  const sequence = text.slice(near).search(UNFINISHED);
  if (sequence >= 0) return near + sequence;
  const last = text.lastIndexOf("\x1b");
  return last >= 0 && opening.startsWith(text.slice(last, last + opening.length)) ? last : text.length;
}

/** Gives a function to feed each read to. Only marks that carry `nonce` count. */
export function createScanner(nonce: string): (chunk: Buffer) => StreamEvent[] {
  const opening = `\x1b]7770;${nonce};`;
  const mark = String.raw`\x1b\]7770;${nonce};(\w);(\d*);((?:(?!${nonce})[^]){0,8192});${nonce}\x07`;
  const wanted = new RegExp(`${mark}|${MODE}|${QUERY}`, "g");
  let held: Buffer | undefined;

  return (chunk) => {
    if (!held && !chunk.includes(ESC)) return [{ type: "text", bytes: chunk }];
    const bytes = held ? Buffer.concat([held, chunk]) : chunk;
    const text = bytes.toString("latin1");
    const pieces: StreamEvent[] = [];
    let done = 0;
    for (const { 0: whole, 1: kind, 2: value = "", 3: cwd = "", 4: modes, 5: action, index } of text.matchAll(wanted)) {
      const own = bytes.subarray(index, index + whole.length);
      const piece: StreamEvent | undefined = kind
        ? { type: "mark", kind, value, cwd: Buffer.from(cwd.replaceAll("\r\n", "\n"), "latin1").toString() }
        : modes
          ? modePiece(modes, action === "h", own)
          : { type: "query", bytes: own };
      if (!piece) continue;
      if (index > done) pieces.push({ type: "text", bytes: bytes.subarray(done, index) });
      pieces.push(piece);
      done = index + whole.length;
    }
    const certain = done + uncertainFrom(text.slice(done), opening);
    if (certain > done) pieces.push({ type: "text", bytes: bytes.subarray(done, certain) });
    held = certain < bytes.length ? Buffer.from(bytes.subarray(certain)) : undefined;
    return pieces;
  };
}
