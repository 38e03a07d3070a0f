export const MAX_PARSE_BYTES = 2 << 20;
export const MAX_PARSE_MS = 2000;
