/** The text of a file, or nothing if it is binary. */
export function textOfBytes(bytes: Uint8Array): string | undefined {
  const text = new TextDecoder().decode(bytes);
  return text.includes("\0") ? undefined : text;
}
