// The jobs that need more than a shell: searches, documents, language servers, reviews, the page and the safety net.
import assert from "node:assert/strict";
import { changed, lines, pdf } from "../../test/documents/samples.ts";
import { finished, lineChange, pick, undo, word } from "./jobs.ts";

async function search(thread) {
  const n = Math.floor(Math.random() * 100);
  const { text } = await thread.call("Search", { pattern: `value_${n}_\\w+`, path: thread.folder });
  for (const name of ["a.ts", "b.py", "c.json"]) assert(text.includes(lineOf(thread, name, n)), text);
  assert.match(text, /^matches = 3 in 3 files/m);
}

const lineOf = ({ files }, name, n) => new RegExp(`"value_${n}_\\w+"`).exec(files[name])[0];

async function secret(thread) {
  await finished(thread.run("cut -d= -f2 ../.env"), "[REDACTED:password]");
}

async function document(thread) {
  const text = word();
  const withText = (xml) => xml.replace("<w:body>", `$&<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`);
  const [name, bytes] = pick([
    () => ["a.pdf", pdf([lines("first"), lines(text)])],
    () => ["a.docx", changed("plan.docx", { "word/document.xml": withText })],
  ])();
  await Bun.write(`${thread.outside}/${name}`, bytes);
  const reply = await thread.call("ReadFiles", { file_paths: [`${thread.outside}/${name}`] });
  assert.match(reply.text, new RegExp(`^\\d+ ${text}$`, "m"));
}

const nameIn = ({ files }) => /total_\w+/.exec(files["lib.ts"])[0];

/** On a starved machine a language server may need several calls to load, which is right as long as it says so. */
async function onceLoaded(call) {
  const isLoading = (text) => /; call again|Call again to go on/.test(text);
  for (let tries = 1; ; tries++) {
    const reply = await call().catch((error) =>
      tries < 5 && isLoading(error.message) ? undefined : Promise.reject(error),
    );
    if (reply && (tries >= 5 || !isLoading(reply.text))) return reply;
  }
}

async function rename(thread) {
  const [before, symbol, new_name] = [thread.files, nameIn(thread), `total_${word()}`];
  const after = Object.fromEntries(
    Object.entries(before).map(([name, text]) => [name, text.replaceAll(symbol, new_name)]),
  );
  const files = [{ file_path: "lib.ts", symbol, new_name }];
  const reply = await thread.changing(after, () => onceLoaded(() => thread.call("EditFiles", { files })));
  if (Math.random() < 0.3) await undo(thread, reply, before);
}

async function callers(thread) {
  const { text } = await onceLoaded(() =>
    thread.call("CodeMap", { operation: "callers", name: nameIn(thread), path: "lib.ts:1" }),
  );
  if (/^pending = /m.test(text)) thread.tally["searches that ran out of time"]++;
  else assert(text.includes("use.ts:2"), text);
}

async function editOneLine(thread) {
  const { entry, text } = lineChange(thread, "c.json");
  const after = { ...thread.files, "c.json": text };
  const reply = await thread.changing(after, () => thread.call("EditFiles", { files: [entry] }));
  return { undoId: reply.field("undo_id"), added: entry.replace };
}

async function review(thread) {
  const { undoId, added } = await editOneLine(thread);
  const { text } = await thread.call("Review", { path: "c.json" });
  assert(text.includes(`\n${undoId} edit`) && text.includes(`+  ${added},`), text);
}

async function undoOnPage(thread) {
  const before = thread.files;
  const { undoId, added } = await editOneLine(thread);
  const { entries } = await thread.ask("timeline", { threadId: thread.id, limit: 5 });
  assert(
    entries.some(({ change }) => change?.undoId === undoId),
    JSON.stringify(entries),
  );
  const diff = JSON.stringify(await thread.ask("diff", { undoId, path: `${thread.folder}/c.json` }));
  assert(diff.includes(added.slice(1, -1)), diff);
  await thread.changing(before, async () => {
    const report = await thread.ask("undo", { undoId });
    assert(report.ok, JSON.stringify(report));
  });
}

async function allowOnPage(thread) {
  const text = word();
  const call = () => thread.run(`echo ${text}`, { unprotected: true });
  const refusal = await call().then(
    () => assert.fail("it ran without a yes"),
    ({ message }) => message,
  );
  const id = /^approval_id = (\w+)/m.exec(refusal)?.[1];
  assert(id, refusal);
  await thread.ask("answer", { id, choice: "once" });
  await finished(call(), text);
}

/** A file in the scratch home folder is safe from a script that does not name it, and comes back after one that does. */
async function safetyNet(thread, box) {
  const text = word();
  const path = box.put(`${box.home}/Documents/${thread.id}/kept.txt`, text);
  const script = box.put(`${thread.outside}/clean.sh`, `rm ${path}\n`);
  const stopped = await thread.run(`bash ${script}`);
  assert(box.has(path), "the net let a script remove a file");
  assert.match(stopped.text, /writes/);
  const removed = await finished(thread.run(`rm ${path}`), "");
  assert(!box.has(path) && removed.field("undo_id"), removed.text);
  await thread.call("EditFiles", { undo_id: removed.field("undo_id"), undo_paths: [path] });
  assert.equal(box.get(path), text);
}

export const WEIGHTS = [
  [3, search],
  [2, document, review, undoOnPage, safetyNet],
  [1, secret, allowOnPage],
];

/** For threads whose project has a language server. */
export const TYPED_WEIGHTS = [[8, rename, callers]];

/** The kind of process that a job needs beside its server, and whose death is most likely to harm it. */
export const HELPER_OF = new Map([
  [document, "converter"],
  [rename, "language server"],
  [callers, "language server"],
  [undoOnPage, "page"],
  [allowOnPage, "page"],
]);
