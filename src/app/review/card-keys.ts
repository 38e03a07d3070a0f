// A card proves with a key that it is one, since a faulty host may show the card's tool to the model too. The key goes to
// the host in a result's `_meta`, which is not for the model. Only its hash is stored, where any server finds it.
import { appendFileSync, writeFileSync } from "node:fs";
import { threadDir } from "../../store/folders.ts";
import { readPlainText } from "../../workspace/plain-file.ts";

/** Past twice this many cards in a thread, the older ones stop working. */
const KEPT_KEYS = 100;

const keysFile = (threadId: string): string => threadDir(threadId, "cards");
const hashOfKey = (key: string): string => Bun.SHA256.hash(key, "hex");
const hashesOf = (threadId: string): string[] => readPlainText(keysFile(threadId), 1 << 20)?.match(/.+\n/g) ?? [];

/** On a full disk there is none, and the model still gets its text. */
export function newCardKey(threadId: string): string | undefined {
  const [key, earlier] = [crypto.randomUUID(), hashesOf(threadId)];
  try {
    if (earlier.length >= 2 * KEPT_KEYS) writeFileSync(keysFile(threadId), earlier.slice(-KEPT_KEYS).join(""));
    appendFileSync(keysFile(threadId), `${hashOfKey(key)}\n`, { mode: 0o600 });
    return key;
  } catch {
    return undefined;
  }
}

export const isCardKey = (threadId: string, key: string): boolean => hashesOf(threadId).includes(`${hashOfKey(key)}\n`);
