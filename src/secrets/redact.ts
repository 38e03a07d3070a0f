// The redactor: runs every rule over a text, and puts a placeholder where each secret was.
import { lazy, resource } from "../runtime/resources.ts";
import { brief } from "../text/strings.ts";
import { commandRules } from "./commands.ts";
import { escapedRule } from "./escapes.ts";
import { type KnownValues, knownValuesOf } from "./known-values.ts";
import { type Secret, scannerOf } from "./leads.ts";
import { SECRET_LINE } from "./literals.ts";
import { LOGIN_RULES } from "./logins.ts";
import { lookbehind } from "./lookbehind.ts";
import { endsInsideKey, LOOKBEHIND, PRIVATE_KEYS } from "./private-keys.ts";
import { SETTINGS } from "./settings.ts";
import { TABLE_COLUMNS } from "./tables.ts";
import { tokenRules, unfinishedTokenRules } from "./tokens.ts";
import { addContinuations } from "./wrapped.ts";

export { LOOKBEHIND, type Secret };

/** `before` is the text that came just before. It lets a secret that began there be recognised. */
export interface Redactor {
  redact(text: string, before?: string): string;
  /** The secrets are in order and apart, and each lies within one line. */
  findSecrets(text: string, before?: string): Secret[];
  /** How many characters at the end of `text` may be the start of a secret, and should wait for what follows. */
  unfinishedTail(text: string, before?: string): number;
}

export const placeholder = (kind: string): string => `[REDACTED:${kind}]`;
export const PLACEHOLDER = /\[REDACTED:[a-z-]+\]/;
/** The kinds of which a value has a placeholder on each of its lines. */
export const MULTILINE_KINDS: string[] = ["private-key", SECRET_LINE];

const scanner = lazy(() => {
  const rules = [PRIVATE_KEYS, ...tokenRules(), SETTINGS, TABLE_COLUMNS, ...commandRules(), ...LOGIN_RULES];
  /** An address that is a parameter of another is escaped twice. */
  const decoding = (levels: number): ReturnType<typeof scannerOf> => {
    const inner = lazy(() => decoding(levels - 1));
    return scannerOf(levels ? [...rules, escapedRule((plain) => inner()(plain))] : rules);
  };
  return decoding(2);
});
const unfinishedTokenScanner = lazy(() => scannerOf(unfinishedTokenRules()));

/** The server's own tokens, which no principal may see. */
const ownTokens = resource(() => ({ kinds: new Map<string, string>(), values: knownValuesOf(new Map()) }));

/** Hides one of the server's own tokens from now on. */
export function addSecret(token: string): void {
  const own = ownTokens.get();
  own.values = knownValuesOf(own.kinds.set(token, "belay-token"));
}

/** Of two kinds for the same text, the one that comes later here says more. Those that are not listed say most. */
const VAGUE_KINDS = ["hidden-file", "secret", "password", SECRET_LINE, "url-password", "bearer-token"];
const precision = (kind: string): number =>
  kind === "private-key" ? Infinity : VAGUE_KINDS.indexOf(kind) + 1 || VAGUE_KINDS.length + 1;

/** Joins the secrets that overlap or touch. */
function merged(found: Secret[]): Secret[] {
  const secrets: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (!last || secret.start > last.end) secrets.push(secret);
    else {
      last.end = Math.max(last.end, secret.end);
      if (precision(secret.kind) > precision(last.kind)) last.kind = secret.kind;
    }
  }
  return secrets;
}

const PLACEHOLDERS = new RegExp(PLACEHOLDER, "g");

/** Text is often redacted twice, and a known value such as `secret` must not be found in a placeholder. */
function outsidePlaceholders(text: string, secrets: Secret[]): Secret[] {
  if (!secrets.length || !text.includes("[REDACTED:")) return secrets;
  return secrets.filter(({ start, end }) => {
    const from = Math.max(0, start - 40);
    const near = [...text.slice(from, Math.min(end, start + 40) + 40).matchAll(PLACEHOLDERS)];
    return !near.some(({ index, 0: { length } }) => from + index <= start && end <= from + index + length);
  });
}

/** No token is longer than this, so no more is ever held back. */
const LONGEST_TOKEN = 4096;
/** Made-up ends for an unfinished line. If one of them completes a secret, then so might the real end. */
const ENDINGS = ["", '")', "')", '\n"""', '\n"', "@tcp(", "%40a", "]]></"].flatMap((closer) => [
  closer,
  `q7Zr2Lm9Xv4Tb8Kd1Wn6${closer}`,
]);

/** A redactor that also hides the values that `known` gives at the time of each use. Without `rules`, it hides only those. */
export function createRedactor(known: () => KnownValues[] = () => [], rules = true): Redactor {
  const allKnown = (): KnownValues[] => [ownTokens.get().values, ...known()];

  function scan(text: string): Secret[] {
    const found = rules ? scanner()(text) : [];
    for (const values of allKnown()) values.find(text, found);
    if (rules && found.length) addContinuations(text, found);
    return merged(outsidePlaceholders(text, found));
  }

  function findSecrets(text: string, before = ""): Secret[] {
    if (!before) return scan(text);
    const context = lookbehind(before);
    return scan(context + text)
      .filter(({ end }) => end > context.length)
      .map(({ start, end, kind }) => ({ start: Math.max(0, start - context.length), end: end - context.length, kind }));
  }

  function redact(text: string, before = ""): string {
    let shown = "";
    let at = 0;
    for (const { start, end, kind } of findSecrets(text, before)) {
      shown += text.slice(at, start) + placeholder(kind);
      at = end;
    }
    return at ? shown + text.slice(at) : text;
  }

  /** Where a secret may have begun in the last line of `recent`, as an offset in that line. */
  function unfinishedStart(recent: string, line: string): number {
    const knownStart = Math.min(...allKnown().map((values) => values.unfinishedStart(line)));
    if (!rules) return knownStart;
    if (endsInsideKey(recent)) return 0;
    const above = recent.slice(0, -line.length).slice(-500);
    // Any port could become a URL's password, so plain URLs are left to the rule for unfinished tokens.
    const completed = ENDINGS.flatMap((ending) => findSecrets(line + ending, above)).filter(
      ({ start, end, kind }) => end >= line.length && (kind !== "url-password" || /%3A$/i.test(line.slice(0, start))),
    );
    const starts = [...unfinishedTokenScanner()(line), ...completed].map(({ start }) => start);
    return Math.min(knownStart, ...starts);
  }

  function unfinishedTail(text: string, before = ""): number {
    if (!text || text.endsWith("\n")) return 0;
    const recent = lookbehind(before + text);
    const line = recent.slice(recent.lastIndexOf("\n") + 1).slice(-LONGEST_TOKEN);
    return Math.min(line.length - unfinishedStart(recent, line), text.length);
  }

  return { redact, findSecrets, unfinishedTail };
}

/** For `--no-redact`. */
export const NO_REDACTOR: Redactor = { redact: (text) => text, findSecrets: () => [], unfinishedTail: () => 0 };

/** These know no thread's values. A call uses its context's redactor instead. */
export const { redact, findSecrets, unfinishedTail }: Redactor = createRedactor();

/** For quoting in a message. Secrets are hidden first, since the cut could leave one unrecognisable. */
export const quoteRedacted = (text: string): string => `\`${brief(redact(text.slice(0, LOOKBEHIND)))}\``;
