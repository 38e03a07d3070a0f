// The page's key, and the one-use codes that stand in for it wherever it could be seen or stored.
import { randomBytes, timingSafeEqual } from "node:crypto";

export const CODE_SECONDS = 60;

export const randomSecret = (): string => randomBytes(32).toString("base64url");

export interface PageKeys {
  key: string;
  isKey(given: string | undefined): boolean;
  /** The code is good for one use, until `CODE_SECONDS` after `startClock` is called. */
  newCode(): { code: string; startClock(): void };
  /** Gives the key, and ends the code. */
  redeem(code: string): string | undefined;
}

export function createKeys(now: () => number = Date.now): PageKeys {
  const key = randomSecret();
  const digest = (text: string): Uint8Array => new Bun.CryptoHasher("sha256").update(text).digest();
  /** When each code expires. */
  const codes = new Map<string, number>();
  return {
    key,
    isKey: (given = "") => timingSafeEqual(digest(given), digest(key)),
    newCode() {
      for (const [code, expires] of codes) if (expires < now()) codes.delete(code);
      const code = randomSecret();
      codes.set(code, Infinity);
      return { code, startClock: () => void (codes.has(code) && codes.set(code, now() + CODE_SECONDS * 1000)) };
    },
    redeem(code) {
      const expires = codes.get(code) ?? 0;
      codes.delete(code);
      return expires >= now() ? key : undefined;
    },
  };
}
