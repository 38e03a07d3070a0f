// Bearer tokens: making, reading and recognising them. No message here ever quotes one.
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { randomHex } from "../runtime/ids.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";

const LEAST_BYTES = 32;
const MOST_BYTES = 4096;
const MOST_FILE_BYTES = 2 ** 20;

export const newToken = (): string => randomHex();

export const tokenDigest = (token: string): Uint8Array => new Bun.CryptoHasher("sha256").update(token).digest();

/** `source` names where the text came from. */
function checkedToken(text: string, source: string): string {
  const token = text.trim();
  const advice = "Make one with `belay token`.";
  if (token.length < LEAST_BYTES || token.length > MOST_BYTES) {
    throw new Refusal(`The token in ${source} must be ${LEAST_BYTES} to ${MOST_BYTES} bytes long. ${advice}`);
  }
  if (!/^[!-~]+$/.test(token)) {
    throw new Refusal(`The token in ${source} must be one line of ASCII with no spaces, saved as UTF-8. ${advice}`);
  }
  return token;
}

/** Reads a small file of the user's own, on which others have none of the permissions in `barred`. */
export function readGuarded(path: string, what: string, barred: number): string {
  let file: number;
  try {
    // Opening a pipe would otherwise wait for a writer.
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    throw new Refusal(`Cannot read the ${what}: ${messageOf(error)}.`);
  }
  try {
    const stats = fstatSync(file);
    const refusal = (problem: string): Refusal => new Refusal(`The ${what} ${path} ${problem}.`);
    if (!stats.isFile() || stats.size > MOST_FILE_BYTES) throw refusal("must be a regular file of at most 1 MiB");
    if (stats.uid !== process.getuid?.() && stats.uid !== 0) throw refusal("belongs to another user");
    if (stats.mode & barred) throw refusal("is open to other users. Run chmod 600 on it");
    return new TextDecoder().decode(readFileSync(file));
  } finally {
    closeSync(file);
  }
}

export const tokenInFile = (path: string): string => checkedToken(readGuarded(path, "token file", 0o077), path);

export function tokenInVariable(name: string): string {
  const text = process.env[name];
  if (!text) throw new Refusal(`The token variable ${name} is not set.`);
  return checkedToken(text, `$${name}`);
}
