// A search sees a file with its secrets taken out. If it matched the real text and hid secrets only in its rows, a
// model could learn one a character at a time, by asking which patterns match its line.
import { HIDDEN_VALUE } from "../../code/search/characters.ts";
import { digestOf, type TextPiece } from "../../code/search/pieces.ts";
import { resource } from "../../runtime/resources.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import type { KnownValues } from "../../secrets/known-values.ts";
import { lookbehindAt } from "../../secrets/lookbehind.ts";
import { LOOKBEHIND, NO_REDACTOR, placeholder, type Secret } from "../../secrets/redact.ts";
import type { Context } from "../context.ts";
import { filesToMask } from "../hidden-files.ts";
import { hiddenLinesOf, knownSecretsOf } from "../known-secrets.ts";

export interface MaskedPiece {
  bytes: Buffer;
  /** The placeholder for each `HIDDEN_VALUE` that stands for a secret, by its offset in `bytes`. */
  placeholders: Map<number, string>;
}

export interface Masker {
  /** Whether the piece with this digest is known to hold no secret. */
  isClean(digest: bigint): boolean;
  mask(piece: TextPiece): Promise<MaskedPiece>;
}

/** Secrets are looked for in this many characters at a time, so that other calls are answered in between. */
const SLICE = 2 ** 18;
const MAX_REMEMBERED = 200_000;

/** Finding secrets costs more than the search, so what was found is kept by digest while the known values stay the same. */
const remembered = resource(() => new WeakMap<KnownValues, { hidden?: KnownValues; secrets: Map<bigint, Secret[]> }>());
const NO_SECRETS: Secret[] = [];

function rememberedSecrets({ thread, permissions }: Context): Map<bigint, Secret[]> {
  const known = knownSecretsOf(thread);
  const hidden = permissions.read.hidden && hiddenLinesOf(thread, filesToMask(permissions));
  const kept = remembered.get().get(known);
  if (kept && kept.hidden === hidden && kept.secrets.size < MAX_REMEMBERED) return kept.secrets;
  const secrets = new Map<bigint, Secret[]>();
  remembered.get().set(known, { hidden, secrets });
  return secrets;
}

async function secretsIn({ redactor }: Context, text: string, { before, after }: TextPiece): Promise<Secret[]> {
  const secrets: Secret[] = [];
  const [lead, extended] = [before.toString(), text + after.toString()];
  const whole = lead + text;
  const starts = Array.from({ length: Math.ceil(text.length / SLICE) }, (_, index) => index * SLICE);
  await forEachYielding(starts, (from) => {
    const above = lookbehindAt((start, end) => whole.slice(start, end), lead.length + from);
    for (const { start, end, kind } of redactor.findSecrets(extended.slice(from, from + SLICE + LOOKBEHIND), above)) {
      if (start >= SLICE || from + start >= text.length) break;
      const last = secrets.at(-1);
      if (last && last.end >= from + start) last.end = Math.max(last.end, from + end);
      else secrets.push({ start: from + start, end: from + end, kind });
    }
  });
  return secrets.length ? secrets : NO_SECRETS;
}

/**
 * Each secret becomes one `HIDDEN_VALUE`, which no literal matches. So whatever matches the masked text has its
 * literals in the real one, and which files are passed over for lack of them shows in no reply. With `spelledOut`,
 * secrets become placeholders instead, and no file may be passed over.
 */
export function maskerFor(context: Context, spelledOut: boolean): Masker {
  const known = context.redactor === NO_REDACTOR ? undefined : rememberedSecrets(context);

  async function mask(piece: TextPiece): Promise<MaskedPiece> {
    const placeholders = new Map<number, string>();
    const digest = digestOf(piece);
    if (!known || known.get(digest) === NO_SECRETS) return { bytes: piece.bytes, placeholders };
    const text = piece.bytes.toString();
    const secrets = known.get(digest) ?? (await secretsIn(context, text, piece));
    known.set(digest, secrets);
    if (!secrets.length) return { bytes: piece.bytes, placeholders };
    let [masked, at, offset] = ["", 0, 0];
    for (const { start, end, kind } of secrets) {
      const part = text.slice(at, start) + (spelledOut ? placeholder(kind) : HIDDEN_VALUE);
      offset += Buffer.byteLength(part);
      if (!spelledOut) placeholders.set(offset - Buffer.byteLength(HIDDEN_VALUE), placeholder(kind));
      [masked, at] = [masked + part, end];
    }
    return { bytes: Buffer.from(masked + text.slice(at)), placeholders };
  }

  return { isClean: (digest) => !known || known.get(digest) === NO_SECRETS, mask };
}
