// The one redactor. A single pass looks for the literal leads of secrets, and only what follows a lead is examined.
import { brief } from "../text/strings.ts";
import { SECRET_KINDS, type SecretKind } from "./kinds.ts";
import { type LeadFinder, leadFinder } from "./leads.ts";
import { endsInsideKey, KEY_LEADS, keyBlockAt, LOOKBEHIND, type Range } from "./private-keys.ts";

export { LOOKBEHIND };

export interface Secret extends Range {
  kind: string;
}

/** Without a `kind`, it is text that need not be searched again. */
type Token = Range & { kind?: string };

/** `before` is the text that came just before, through which a secret that began earlier is known. */
export interface Redactor {
  redact(text: string, before?: string): string;
  findSecrets(text: string, before?: string): Secret[];
  unfinishedTail(text: string, before?: string): number;
}

export const placeholder = (kind: string): string => `[REDACTED:${kind}]`;
export const PLACEHOLDER = /\[REDACTED:[a-z-]+\]/;

/** No token is longer than this, so no more is ever held back. */
const LONGEST_TOKEN = 4096;
/** The shortest start of a known value that is held back. Less gives nothing away. */
const TELLING_PREFIX = 6;

const knownValues: string[] = [];
let compiled: { nextLead: LeadFinder; kinds: Map<string, SecretKind[]> } | undefined;

function table(): NonNullable<typeof compiled> {
  if (compiled) return compiled;
  const kinds = new Map<string, SecretKind[]>();
  for (const kind of [...SECRET_KINDS, { kind: "belay-token", leads: knownValues, rest: /(?:)/ }]) {
    const sticky = { ...kind, rest: new RegExp(kind.rest.source, "dy") };
    for (const lead of kind.leads) kinds.set(lead, [...(kinds.get(lead) ?? []), sticky]);
  }
  compiled = { nextLead: leadFinder([...kinds.keys(), ...KEY_LEADS]), kinds };
  return compiled;
}

/** Hides one exact value, which has no recognisable shape, from now on. */
export function addSecret(value: string): void {
  if (value.length >= TELLING_PREFIX) knownValues.push(value);
  compiled = undefined;
}

/** The last character of an escape (`\n`, `%3D`, a colour code) is no part of the word after it. */
function startsWord(text: string, index: number): boolean {
  if (!/[A-Za-z\d+]/.test(text[index - 1] ?? "")) return true;
  return /(?:\\[nrt]|%[\dA-F]{2}|\[[\d;]*[mK]|(?:^|\n)\+)$/.test(text.slice(Math.max(0, index - 16), index));
}

/** A token that `cut`, `ps` or a narrow column has shortened is still told by its prefix and its randomness. */
function shortenedAt(text: string, index: number, lead: string): Token | undefined {
  const [first] = table().kinds.get(lead) ?? [];
  if (!first || first.weak || !/[_-]$/.test(lead)) return undefined;
  const from = index + lead.length;
  const [rest = ""] = /^(?:api\d\d-)?[A-Za-z\d]{10}[\w-]*/.exec(text.slice(from, from + 100)) ?? [];
  const random = /\d/.test(rest) && /[a-z]/.test(rest) && /[A-Z]/.test(rest);
  return random ? { start: index, end: from + rest.length, kind: first.kind } : undefined;
}

function tokenAt(text: string, index: number, lead: string): Token | undefined {
  for (const { kind, rest, weak, plausible } of table().kinds.get(lead) ?? []) {
    rest.lastIndex = index + lead.length;
    const match = weak && !startsWord(text, index) ? null : rest.exec(text);
    if (!match) continue;
    const [start, end] = match.indices?.[1] ?? [index, rest.lastIndex];
    return { start, end, kind: (plausible?.(text.slice(start, end)) ?? true) ? kind : undefined };
  }
  return shortenedAt(text, index, lead);
}

/** One secret for each line of a block, without the line's indentation or its end. */
function keyLines(text: string, block: Range): Secret[] {
  return Array.from(text.slice(block.start, block.end).matchAll(/\S[^\r\n]*/g), ({ index, 0: line }) => ({
    start: block.start + index,
    end: block.start + index + line.trimEnd().length,
    kind: "private-key",
  }));
}

/** A token's own lead says more than the name of the setting or header that holds it. */
function secretAt(text: string, index: number, lead: string): Token | undefined {
  const token = tokenAt(text, index, lead);
  if (!token || token.start === index) return token;
  if (!token.kind) return undefined;
  const inner = table().nextLead(text.slice(token.start, token.end), 0);
  const own = inner?.index === 0 ? tokenAt(text, token.start, inner.lead) : undefined;
  return own?.kind ? { ...token, end: Math.max(token.end, own.end), kind: own.kind } : token;
}

function scan(text: string): Secret[] {
  const { nextLead } = table();
  const found: Secret[] = [];
  // A block is not sought behind this, which keeps the search for its start linear.
  let floor = 0;
  let next = 0;
  for (let hit = nextLead(text, 0); hit; hit = nextLead(text, next)) {
    const { index, lead } = hit;
    if (KEY_LEADS.includes(lead)) {
      const block = keyBlockAt(text, index, floor);
      floor = block?.end ?? index;
      next = Math.max(floor, index + 1);
      if (!block) continue;
      // Key material can hold a lead by chance.
      while ((found.at(-1)?.end ?? 0) > block.start) block.start = Math.min(block.start, found.pop()?.start ?? 0);
      for (const line of keyLines(text, block)) found.push(line);
    } else {
      const token = secretAt(text, index, lead);
      next = token?.end ?? index + 1;
      if (token?.kind) found.push({ ...token, kind: token.kind });
    }
  }
  return found;
}

/** In order, apart, and each within one line. */
export function findSecrets(text: string, before = ""): Secret[] {
  if (!before) return scan(text);
  const context = before.slice(-LOOKBEHIND);
  return scan(context + text)
    .filter(({ end }) => end > context.length)
    .map(({ start, end, kind }) => ({ start: Math.max(0, start - context.length), end: end - context.length, kind }));
}

/** For quoting in a message. Secrets are hidden first, since the cut could leave one unrecognisable. */
export const quoted = (text: string): string => `\`${brief(redact(text.slice(0, LOOKBEHIND)))}\``;

export function redact(text: string, before = ""): string {
  let shown = "";
  let at = 0;
  for (const { start, end, kind } of findSecrets(text, before)) {
    shown += text.slice(at, start) + placeholder(kind);
    at = end;
  }
  return at ? shown + text.slice(at) : text;
}

/** `host:8080` is how a server announces itself, and must not wait. */
const OPEN_LOGIN = /^[^\s:/]*:(?!\d{0,5}(?:\/|$))\S+$/;
const OPEN_VALUE = /^([\\"' \t]*[=: \t][>\\"' \t]*)?[\w.~+/=-]*$/;

/** Where a secret may have begun in `line`, which is still being written. */
function unfinishedStart(line: string): number {
  const { nextLead, kinds } = table();
  for (let hit = nextLead(line, 0); hit; hit = nextLead(line, hit.index + 1)) {
    const after = line.slice(hit.index + hit.lead.length);
    const [kind] = kinds.get(hit.lead) ?? [];
    if (!kind || (kind.weak && !startsWord(line, hit.index))) continue;
    const open = (hit.lead === "://" ? OPEN_LOGIN : OPEN_VALUE).exec(after);
    // A setting's name is no secret, and may be a prompt.
    if (open) return hit.index + (open[1] ? hit.lead.length + open[1].length : 0);
  }
  for (const value of knownValues) {
    const start = line.lastIndexOf(value.slice(0, TELLING_PREFIX));
    if (start >= 0 && value.startsWith(line.slice(start))) return start;
  }
  return line.length;
}

/** How many characters at the end of `text` may be the start of a secret, and should wait for what follows. */
export function unfinishedTail(text: string, before = ""): number {
  if (!text || text.endsWith("\n")) return 0;
  const recent = (before.slice(-LOOKBEHIND) + text.slice(-LOOKBEHIND)).slice(-LOOKBEHIND);
  const line = recent.slice(recent.lastIndexOf("\n") + 1).slice(-LONGEST_TOKEN);
  const held = endsInsideKey(recent) ? line.length : line.length - unfinishedStart(line);
  return Math.min(held, text.length);
}
