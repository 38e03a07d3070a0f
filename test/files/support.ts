import { documentOf } from "../../src/files/edit/document.ts";
import { requestOf } from "../../src/files/edit/request.ts";
import { applyTextEdit } from "../../src/files/edit/text-edit.ts";
import { revisionOf } from "../../src/files/read/text-file.ts";
import * as redactor from "../../src/secrets/redact.ts";
import { makeBox } from "../support/box.ts";

export const block = (search, replace, marker = "") =>
  `<<<<<<< SEARCH${marker}\n${search}\n=======\n${replace === undefined ? "" : `${replace}\n`}>>>>>>> REPLACE\n`;

/** The pure engine's result for an entry, or for its ready-made `request`, on a file that has been read whole. */
export async function rewritten(before, entry) {
  const document = await documentOf(Buffer.from(before), entry.encoding);
  const revision = revisionOf(document.bytes);
  const request = entry.request ?? requestOf({ expected_revision: revision, ...entry });
  return applyTextEdit(document, request, { revision, lines: [[1, document.total]] }, redactor);
}

export const edited = async (before, entry) => (await rewritten(before, entry)).bytes.toString();

/** A thread that has read the given files. */
export async function withFiles(files, flags = []) {
  const box = makeBox();
  for (const [name, data] of Object.entries(files)) box.put(name, data);
  const chat = await box.open({}, flags);
  const read = Object.keys(files).length ? await chat.read(...Object.keys(files)) : undefined;
  return { box, chat, read };
}

/** Made up, in the shape of a GitHub token. */
export const token = (seed) => `ghp_${Bun.SHA256.hash(String(seed), "hex").slice(0, 36)}`;

const keyMarker = (edge) => `-----${edge} ${"PRIVATE"} KEY-----`;
export const keyLines = (seed, count) =>
  Array.from({ length: count }, (_, line) => Bun.SHA384.hash(`${seed} ${line}`, "base64"));
export const keyBlock = (seed, count = 5) =>
  [keyMarker("BEGIN"), ...keyLines(seed, count), keyMarker("END"), ""].join("\n");

/** The text of a reply's numbered rows. */
export const rowsIn = (reply) => [...reply.text.matchAll(/^\d+ (.*)$/gm)].map(([, text]) => `${text}\n`).join("");

export const patch = (start_line, delete_lines, replacement) => ({ start_line, delete_lines, replacement });
