// Tells from a file's first and last bytes whether it may be a document. Every read and edit asks, so this is quick.

export type DocumentKind = "pdf" | "office" | "notebook";

/** How much of each end of a file `documentKindOf` looks at. */
export const SNIFFED_END = 2 ** 16;

/** Any document starts with one of these, so most text files are told by one byte. */
const FIRST_BYTES = Buffer.from("%P{\xd0\xef \t\r\n", "latin1");
const COMPOUND_FILE = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
/** A zip archive lists its entries' names, uncompressed, before each entry and again at its end. */
const PACKAGE_ENTRY = /\[Content_Types\]\.xml|_rels[/\\]\.rels|mimetype.{0,100}application\/(vnd\.oasis|epub)/is;
export const PACKAGE_NAME = /\.((doc|dot|xls|xlt|ppt|pps|pot)[xm]|xlsb|o[dt][tsp]|epub)$/i;

export const kindOfBytes = (path: string, bytes: Buffer): DocumentKind | undefined =>
  documentKindOf(path, bytes, () => bytes.subarray(-SNIFFED_END));

/** A name decides only where the content leaves doubt: source code may mention `%PDF-` near its start. */
export function documentKindOf(path: string, head: Buffer, tail: () => Buffer): DocumentKind | undefined {
  if (!FIRST_BYTES.includes(head[0] ?? 0) && !/\.pdf$/i.test(path)) return undefined;
  const start = head.toString("latin1", 0, 1024);
  if (/^(\xef\xbb\xbf)?\s*%PDF-\d/.test(start) || (/\.pdf$/i.test(path) && start.includes("%PDF"))) return "pdf";
  if (start.startsWith(COMPOUND_FILE)) return "office";
  if (start.startsWith("PK\x03\x04")) {
    const lists = (bytes: Buffer): boolean => PACKAGE_ENTRY.test(bytes.toString("latin1", 0, SNIFFED_END));
    return PACKAGE_NAME.test(path) || lists(head) || lists(tail()) ? "office" : undefined;
  }
  const isObject = /^(\xef\xbb\xbf)?\s*\{/.test(start);
  return isObject && (/\.ipynb$/i.test(path) || /"(cells|nbformat)"\s*:/.test(start)) ? "notebook" : undefined;
}
