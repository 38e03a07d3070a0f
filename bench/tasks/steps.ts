// What the tasks share. A task's `prepare` sets the scene. Its `work` uses only what a request would say and what earlier
// replies have shown: it checks that each step shows what the next one needs, and then the outcome.
import assert from "node:assert/strict";
import { TSC } from "./repository.ts";

export function change(box, path, search, replace) {
  assert(box.get(path).includes(search), `${path} has no ${search}`);
  box.put(path, box.get(path).replace(search, replace));
}

export function shows(text, ...parts) {
  for (const part of parts) assert(text.includes(part), `not shown: ${part}\n${text}`);
}

/** Most routes end in the same files, which are compiled once. */
const compiled = new Set();

export function compiles(box) {
  const tree = box.sh("git add -A && git write-tree");
  if (!compiled.has(tree)) assert.equal(box.sh(`${TSC} && echo compiled`), "compiled\n");
  compiled.add(tree);
}

/** The number of the line of `path` that a stack trace names first. */
export const citedLine = (text, path) => Number(new RegExp(`${RegExp.escape(path)}:(\\d+)`).exec(text)[1]);

/** Makes a change that the output `seen` points to, after a look at the cited line unless the output has the text. */
export async function fix(ways, seen, edit, command) {
  if (ways.readsBeforeEditing || !seen.includes(edit.search))
    shows(await ways.readAround(edit.path, citedLine(seen, edit.path)), edit.search);
  return ways.edit([edit], command);
}
