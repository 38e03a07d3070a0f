// Gives an open file's text if it is a document. Converted texts are kept, so that paging converts a file only once.
import { convert } from "../../files/documents/converter.ts";
import { MAX_DOCUMENT_BYTES } from "../../files/documents/limits.ts";
import { notebookText, OUTPUT_PREFIX, parseNotebook } from "../../files/documents/notebook.ts";
import type { DocumentText } from "../../files/documents/text.ts";
import { type DocumentKind, PACKAGE_NAME } from "../../files/read/document-kind.ts";
import { allBytes, kindOfFile, type TextFile, textFileOf, withTextFile } from "../../files/read/text-file.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { mebibytes } from "../../text/wording.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";

export interface OpenDocument {
  document: DocumentText;
  /** The text, to be read like any file. */
  file: TextFile;
}

const KEPT_CHARACTERS = 32 * 2 ** 20;
const OLD_OFFICE_NAME = /\.(doc|xls|ppt)$/i;

/** By the file's revision, oldest first. Nothing in them is redacted, so threads with different rules can share them. */
const converted = resource(() => new Map<string, OpenDocument>());

function keep(key: string, opened: OpenDocument): void {
  const cache = converted.get();
  let length = cache.values().reduce((sum, { document }) => sum + document.text.length, 0);
  for (const [oldest, { document }] of cache) {
    if (length < KEPT_CHARACTERS) break;
    length -= document.text.length;
    cache.delete(oldest);
  }
  cache.set(key, opened);
}

/** Completes a refusal of the converter's. */
export function cannotRead(name: string, cause: string): Refusal {
  const next = /encrypted/.test(cause)
    ? "Ask the user for a copy without a password"
    : /^it is damaged(?!, or)/.test(cause)
      ? "Ask the user for a whole copy"
      : /has only/.test(cause)
        ? "Ask for one of those"
        : "Convert a copy, or a part of it, with BashCommand";
  return new Refusal(`${name} cannot be read: ${cause}. ${next}.`);
}

/** Nothing if the file turns out to be no document. */
export async function openDocument(
  { redactor, signal }: Context,
  stored: TextFile,
  kind: DocumentKind,
  name: string,
): Promise<OpenDocument | undefined> {
  if (kind === "notebook") {
    if (stored.size > MAX_DOCUMENT_BYTES) return undefined;
    const notebook = parseNotebook((await allBytes(stored, signal)).toString());
    const document = notebook && notebookText(notebook, redactor);
    // The revision is that of the text, so that lines seen here never count as lines seen of the JSON.
    return document && { document, file: await textFileOf(document.text, signal) };
  }
  if (stored.size > MAX_DOCUMENT_BYTES) throw cannotRead(name, `it is over ${mebibytes(MAX_DOCUMENT_BYTES)}`);
  const key = `${stored.revision} ${stored.size}`;
  const known = converted.get().get(key);
  if (known) return known;
  const document = await convert(kind, await allBytes(stored, signal), signal).catch((error) => {
    throw error instanceof Refusal ? cannotRead(name, error.message) : error;
  });
  if (!document && (PACKAGE_NAME.test(name) || OLD_OFFICE_NAME.test(name))) {
    throw cannotRead(name, "it is damaged, or from a version of Office before 97");
  }
  if (!document) return undefined;
  const opened = { document, file: { ...(await textFileOf(document.text, signal)), revision: stored.revision } };
  keep(key, opened);
  return opened;
}

/**
 * A document's text for a search, with the lines and the revision that ReadFiles gives it, and not yet redacted. Of a
 * notebook only the source is given, with other lines empty and no `document`. Nothing if the file is no document.
 */
export async function searchableText(
  context: Context,
  path: string,
): Promise<{ text: string; revision: string; document?: DocumentText } | undefined> {
  const { thread, files, signal } = context;
  files.checkRead(path);
  return withTextFile(path, { cwd: thread.cwd, signal, mayName: files.mayRead }, async (stored) => {
    const kind = kindOfFile(path, stored);
    const opened = kind && (await openDocument(context, stored, kind, displayPath(path, thread.cwd)));
    if (!opened) return undefined;
    const { text, parts, isPartial } = opened.document;
    // A search of its start alone would miss matches without saying so.
    if (isPartial) throw cannotRead(displayPath(path, thread.cwd), "time ran out before its last page");
    if (kind !== "notebook") return { text, revision: opened.file.revision, document: opened.document };
    const markers = new Set(parts.map(({ line }) => line - 1));
    const lines = text.split("\n").map((line, at) => (markers.has(at) || line.startsWith(OUTPUT_PREFIX) ? "" : line));
    return { text: lines.join("\n"), revision: opened.file.revision };
  });
}
