// What a checkpoint covers.

export const CHECKPOINT_BYTES = 8 * 2 ** 20;
