export const MAX_DOCUMENT_BYTES = 200 * 2 ** 20;
/** For the parts of an archive that hold text. Pictures and films are never unpacked. */
export const MAX_UNPACKED_BYTES = 256 * 2 ** 20;
export const MAX_TEXT_CHARACTERS = 64 * 2 ** 20;

export const MAX_CONVERT_SECONDS = 30;
export const MAX_CONVERT_MEMORY = 2 * 2 ** 30;

/** What the converter prints before it ends itself for passing the memory cap. */
export const OUT_OF_MEMORY = "out of memory";
