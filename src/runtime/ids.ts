// Without the characters that are mistaken for each other when a person types an id.

const ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";

export function randomId(length: number): string {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

export const randomHex = (bytes = 32): string => crypto.getRandomValues(new Uint8Array(bytes)).toHex();
