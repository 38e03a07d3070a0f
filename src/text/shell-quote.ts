/** `text` as one word of bash or zsh. */
export const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const hexEscape = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;

/** Any bytes as one word of bash or zsh, in characters that neither a terminal nor a line editor acts on. */
export const quotedBytes = (bytes: Buffer): string =>
  `$'${bytes.toString("latin1").replace(/[^\w ./=-]/g, hexEscape)}'`;
