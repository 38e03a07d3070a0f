import { isUtf8 } from "node:buffer";
import { formatOf, UTF8 } from "../files/codec.ts";

/** A file's text as ReadFiles decodes it, and what to add to its name if that lost anything. Nothing if it is binary. */
export async function textOfBytes(bytes: Buffer): Promise<{ text: string; caveat: string } | undefined> {
  const { codec, mark, binary, lineEnd } = await formatOf(bytes, undefined);
  if (binary) return undefined;
  const text = codec.decode(bytes.subarray(mark));
  const caveat = codec === UTF8 && !isUtf8(bytes) ? " (not UTF-8; ReadFiles with an encoding shows it truly)" : "";
  return { text: lineEnd === "\r" ? text.replaceAll("\r", "\n") : text, caveat };
}
