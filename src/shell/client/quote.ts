/** `text` as one word of bash or zsh. */
export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Any bytes as one word of bash or zsh. */
export const quotedBytes = (bytes: Buffer): string => `$'${bytes.toString("hex").replace(/../g, "\\x$&")}'`;
