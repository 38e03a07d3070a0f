export const MAX_IMAGE_BYTES = 50 << 20;
export const MAX_PIXELS = 64_000_000;

/** What a client is sent. Model APIs reject more. */
export const MAX_SIDE = 2000;
export const MAX_BASE64 = 1_000_000;

export const MAX_DRAW_SECONDS = 10;
