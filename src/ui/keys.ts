// The page's key, and the one-use codes that stand in for it wherever it could be seen or stored.
import { randomBytes, timingSafeEqual } from "node:crypto";

export const CODE_SECONDS = 60;

export const randomSecret = (): string => randomBytes(32).toString("base64url");

export interface PageKeys {
  key: string;
  isKey(given: string | undefined): boolean;
  /** The code is good for one use, until `CODE_SECONDS` after `startClock` is called. `onReuse` hears of a second use. */
  newCode(onReuse?: () => void): { code: string; startClock(): void };
  /** Gives the key, and spends the code. */
  redeem(code: string): string | undefined;
}

export function createKeys(now: () => number = Date.now): PageKeys {
  const key = randomSecret();
  const digest = (text: string): Uint8Array => new Bun.CryptoHasher("sha256").update(text).digest();
  const codes = new Map<string, { expires: number; spent?: boolean; onReuse?(): void }>();
  return {
    key,
    isKey: (given = "") => timingSafeEqual(digest(given), digest(key)),
    newCode(onReuse) {
      for (const [code, { expires }] of codes) if (expires < now()) codes.delete(code);
      const [code, state] = [randomSecret(), { expires: Infinity, onReuse }];
      codes.set(code, state);
      return {
        code,
        startClock() {
          state.expires = now() + CODE_SECONDS * 1000;
        },
      };
    },
    redeem(code) {
      const state = codes.get(code);
      if (!state || state.expires < now()) return undefined;
      if (state.spent) return void state.onReuse?.();
      state.spent = true;
      return key;
    },
  };
}
