// Which edits a document allows: a notebook's cells may be changed, and no other document may be written as text.
import { Refusal } from "../../runtime/refusal.ts";
import { kindOfBytes, PACKAGE_NAME } from "../read/document-kind.ts";
import { type BatchDraft, pathState } from "./draft.ts";
import type { ResolvedEntry, TextEdit } from "./request.ts";

/** Text in place of a document would destroy it, and text under a document's name opens in no program. */
export function refuseDocument(draft: BatchDraft, { target }: ResolvedEntry, request: TextEdit, bytes: Buffer): void {
  const { was, now } = pathState(draft, target);
  // Deleting the document first, in the same call, comes to the same.
  const old = now ? bytes : was?.origin?.bytes;
  const kind = old && kindOfBytes(target, old);
  const isSource = "content" in request && request.content.startsWith("%PDF-");
  const advice = "Use a program or a script in BashCommand, or write the text to another file, such as a .md.";
  if (kind === "pdf" || kind === "office") {
    throw new Refusal(`It is a document, which can be read as text but not edited or replaced by text. ${advice}`);
  }
  if (!bytes.length && (PACKAGE_NAME.test(target) || (/\.pdf$/i.test(target) && !isSource))) {
    throw new Refusal(`Text under that name would open in no program for documents. ${advice}`);
  }
}

export const mayBeNotebook = (path: string, bytes: Buffer): boolean =>
  bytes.length ? kindOfBytes(path, bytes) === "notebook" : /\.ipynb$/i.test(path);
