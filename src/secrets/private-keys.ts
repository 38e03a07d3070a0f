// Finds the extent of a private-key block: whole, cut short, indented, quoted, escaped or with a prefix on each line.
import type { TextSpan } from "../text/strings.ts";
import { addLines, type SecretRule } from "./leads.ts";

/** Literal texts that every opening or closing line holds. */
const LINE_LEADS = ["PRIVATE KEY", "Private-Lines: "];
/** How the material itself starts: P-256 in two formats, Ed25519, OpenSSH, and a whole block encoded once more. */
const BARE_STARTS = [
  ...["MHcCAQEEI", "MIGHAgEAMBMG", "MC4CAQAwBQYDK2V", "b3BlbnNzaC1rZXktdjE"],
  ...["PRIVATE", "RSA PRI", "EC PRIV", "OPENSSH"].map((name) => btoa(`-----BEGIN ${name}`)),
];
/** An RSA key starts with its length, which these follow: in PKCS #8 and in PKCS #1. */
const RSA_LEADS = ["IBADANBgkq", "IBAAK"];
const KEY_LEADS: string[] = [...LINE_LEADS, ...BARE_STARTS, ...RSA_LEADS];

/** More than the longest block, that of a 16,384-bit RSA key. */
export const LOOKBEHIND = 16_384;

/** The most that may lie between two lines of key material: line numbers, paths, quotes or PEM headers. */
const GAP = 300;
/** The same for a key with no opening line: enough for the header of a diff's hunk. */
const BARE_GAP = 24;

const KEY_LINE = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+/;
const BARE_START = `MII[A-Za-z\\d+/]{3}(?:${RSA_LEADS.join("|")})|${BARE_STARTS.join("|")}`;
const MARKER = new RegExp(`${KEY_LINE.source}|(${BARE_START})`, "g");
const PIECE = /\\[nr]|-{4,5} ?(BEGIN|END) [A-Z\d ]{1,40}-{4,5}|[A-Za-z\d+/]+=*/;
/** The end of a block that has no closing line: padded, or with a digit or capital inside it, as no word has. */
const SHORT_LAST_LINE = /\r?\n[ \t]*(?=.{0,22}[a-zA-Z][A-Z\d+/=])[A-Za-z\d+/]{2,}={0,2}(?=\r?\n|$)/y;

/** Too long and too mixed to be a name. */
const isMaterial = (run: string): boolean =>
  run.length >= 60 || (run.length >= 24 && /\d/.test(run) && /[a-z]/.test(run) && /[A-Z]/.test(run));

/** An opening or closing line. Where a key starts without one, the marker is empty. */
interface KeyMarker extends TextSpan {
  closes: boolean;
}

/** Where the block ends that a marker opens. Nothing, if the marker is only mentioned. */
function blockEnd(text: string, marker: KeyMarker): number | undefined {
  const [from, gap] = [marker.end, marker.end > marker.start ? GAP : BARE_GAP];
  let end: number | undefined;
  // Pieces are sought in a slice, since a flood with none would otherwise be searched once for each opening line.
  for (let at = from; ; ) {
    const reach = end ?? from;
    const ahead = text.slice(at, reach + gap + 64);
    const piece = PIECE.exec(ahead);
    if (!piece || at + piece.index > reach + gap || piece[1] === "BEGIN") break;
    const start = at + piece.index;
    at = start + piece[0].length;
    if (piece[1] === "END") {
      const onlyBase64 = /^(?:\s|\\[nr])+[A-Za-z\d+/]{8}(?:[\sA-Za-z\d+/=]|\\[nr])*$/.test(text.slice(from, start));
      return end !== undefined || onlyBase64 ? at : undefined;
    }
    if (!isMaterial(piece[0])) continue;
    while (/[A-Za-z\d+/=]/.test(text[at] ?? "")) at++;
    end = at;
  }
  if (end === undefined) return undefined;
  SHORT_LAST_LINE.lastIndex = end;
  return SHORT_LAST_LINE.test(text) ? SHORT_LAST_LINE.lastIndex : end;
}

/** Where the material starts that leads up to a closing line at `to`, as after `tail`. */
function materialStart(text: string, floor: number, to: number): number | undefined {
  const from = Math.max(floor, to - LOOKBEHIND);
  const runs = [...text.slice(from, to).matchAll(new RegExp(PIECE, "g"))];
  let start: number | undefined;
  for (const run of runs.reverse()) {
    if (run[1] || from + run.index + run[0].length < (start ?? to) - GAP) break;
    if (isMaterial(run[0]) || /^.{8,}=$/.test(run[0])) start = from + run.index;
  }
  return start;
}

/** The marker of the lead found at `index`. */
function markerAt(text: string, index: number): KeyMarker | undefined {
  const from = Math.max(0, index - 40);
  for (const match of text.slice(from, index + 30).matchAll(MARKER)) {
    const [start, end] = [from + match.index, from + match.index + match[0].length];
    if (start <= index && index < end) return { start, end: match[2] ? start : end, closes: match[1] === "END" };
  }
  return undefined;
}

/** The block that the lead at `index` opens or closes. It starts no earlier than `floor`. */
function keyBlockAt(text: string, index: number, floor: number): TextSpan | undefined {
  const marker = markerAt(text, index);
  if (!marker) return undefined;
  const start = marker.closes ? materialStart(text, floor, marker.start) : Math.max(floor, marker.start);
  const end = marker.closes ? marker.end : blockEnd(text, marker);
  return start === undefined || end === undefined ? undefined : { start, end };
}

export const PRIVATE_KEYS: SecretRule = {
  leads: KEY_LEADS,
  find(text, index, _lead, found, floor) {
    const block = keyBlockAt(text, index, floor);
    if (block) addLines(text, { ...block, kind: "private-key" }, found);
    // The next block's start is not sought behind this, which keeps the time linear.
    return block?.end ?? index;
  },
};

/** Whether the next characters after `text` may be key material. */
export function endsInsideKey(text: string): boolean {
  return [LINE_LEADS, KEY_LEADS].some((leads) => {
    const marker = markerAt(text, Math.max(...leads.map((lead) => text.lastIndexOf(lead))));
    return marker && !marker.closes && text.length - (blockEnd(text, marker) ?? marker.end) <= GAP;
  });
}
