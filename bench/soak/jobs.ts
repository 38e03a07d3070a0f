// What a soaking thread does with shells and files. Each job checks its replies, and says beforehand what it expects on the disk.
import assert from "node:assert/strict";
import { png } from "../../test/image/pictures.ts";
import { countTokens } from "../../test/support/tokens.ts";

const PICTURE = png(40, 30, () => 0x3366ccff);
const NOTES = 6;

export const pick = (items) => items[Math.floor(Math.random() * items.length)];
export const word = () => `w${Math.random().toString(36).slice(2, 10)}`;
const rows = (line) => Array.from({ length: 100 }, (_, n) => line(n)).join("");

/** A thread's files at the start. Every `value_N` is on a line of its own, for the edits to change. */
export const firstFiles = () => ({
  "a.ts": rows((n) => `export function step${n}() {\n  return "value_${n}_w0";\n}\n`),
  "b.py": rows((n) => `def step${n}():\r\n    return "value_${n}_w0" # größe 大\r\n`),
  "c.json": `[\n${rows((n) => `  "value_${n}_w0",\n`)}  null\n]`,
  "lib.ts": "export function total_w0(): number {\n  return 1;\n}\n",
  "use.ts": 'import { total_w0 } from "./lib";\nexport const sum = total_w0() + 1;\n',
});

export function lineChange(thread, file_path) {
  const n = Math.floor(Math.random() * 100);
  const [search] = new RegExp(`"value_${n}_\\w+"`).exec(thread.files[file_path]);
  const replace = `"value_${n}_${word()}"`;
  return { entry: { file_path, search, replace }, text: thread.files[file_path].replace(search, replace) };
}

export async function finished(pending, output, code = 0) {
  const reply = await pending;
  assert.equal(reply.field("exit code"), String(code), reply.text);
  if (output !== undefined) assert.equal(reply.output, output, reply.text);
  return reply;
}

export async function undo(thread, reply, before) {
  const undo_id = reply.field("undo_id");
  assert(undo_id, reply.text);
  await thread.changing(before, () => thread.call("EditFiles", { undo_id, undo_paths: ["."] }));
}

async function echo(thread) {
  const [text, code] = [word(), pick([0, 0, 3])];
  const reply = await finished(thread.run(`echo ${text} é; (exit ${code})`), `${text} é`, code);
  assert.equal(reply.field("cwd"), thread.folder);
}

async function variable(thread) {
  if (thread.variable) await finished(thread.run('echo "$kept"'), thread.variable);
  const value = word();
  thread.variable = undefined;
  await finished(thread.run(`kept=${value}`), "");
  thread.variable = value;
}

async function longOutput(thread) {
  const count = 20_000 + Math.floor(Math.random() * 20_000);
  const reply = await finished(thread.run(`seq ${count}`));
  assert(reply.output.startsWith("1\n2\n") && reply.output.endsWith(`\n${count}`), reply.text);
  assert(countTokens(reply.text) <= 8000, "the reply is over its budget");
  const { text } = await thread.call("ReadFiles", { file_paths: [`${reply.field("full output")}:9999-10000`] });
  assert.match(text, new RegExp(`of ${count}\\n.*\\n9999 9999\\n10000 10000$`));
}

async function polled(thread) {
  const tag = word();
  let reply = await thread.run(`for n in 1 2 3 4; do echo ${tag}$n; sleep 0.03; done`, { wait_for_seconds: 0.02 });
  let { output, text } = reply;
  while (reply.field("status") !== "process exited") {
    reply = await thread.call("BashCommand", { status_check: true, wait_for_seconds: 0.05 });
    output += reply.output;
    text += `\n${reply.text}`;
  }
  assert.equal(output.replaceAll("\n", ""), `${tag}1${tag}2${tag}3${tag}4`, text);
}

async function prompt(thread) {
  const answer = word();
  const asked = await thread.run('read -p "name? " name; echo "hello $name"');
  assert.equal(asked.field("status"), "waiting for input", asked.text);
  const reply = await finished(thread.call("BashCommand", { send_text: answer }));
  assert(reply.output.endsWith(`hello ${answer}`), reply.text);
}

async function background(thread) {
  const tag = word();
  const started = await thread.run(`echo ${tag}; sleep 3000`, { is_background: true, wait_for: tag });
  const bg_command_id = started.field("bg_command_id");
  assert.equal(started.output, tag, started.text);
  await echo(thread);
  const reply = await thread.call("BashCommand", { kill: true, bg_command_id });
  assert.equal(reply.field("status"), "process exited", reply.text);
}

async function shellExit(thread) {
  thread.variable = undefined;
  await finished(thread.run("exit 7"), undefined, 7);
  await echo(thread);
}

async function read(thread) {
  const name = pick(Object.keys(thread.files));
  const { text } = await thread.call("ReadFiles", { file_paths: [name] });
  const shown = [...text.matchAll(/^\d+ (.*)$/gm)].map(([, line]) => line);
  assert.deepEqual(shown, thread.files[name].trimEnd().split(/\r?\n/));
}

/** Two files change, and a third is made or deleted, all or nothing. */
async function edit(thread) {
  const before = thread.files;
  const names = ["a.ts", "b.py", "c.json"].toSpliced(pick([0, 1, 2]), 1);
  const changes = names.map((name) => lineChange(thread, name));
  const after = { ...before, ...Object.fromEntries(changes.map(({ entry, text }) => [entry.file_path, text])) };
  const note = `note${Math.floor(Math.random() * NOTES)}.txt`;
  if (before[note]) delete after[note];
  else after[note] = `${word()}\n`;
  const third = before[note] ? { file_path: note, mode: "delete" } : { file_path: note, content: after[note] };
  await thread.call("ReadFiles", { file_paths: [...names.map((name) => `${name}:1-3`), note] });
  const files = [...changes.map(({ entry }) => entry), third];
  const reply = await thread.changing(after, () => thread.call("EditFiles", { files }));
  assert.doesNotMatch(reply.text, /syntax error/);
  if (Math.random() < 0.3) await undo(thread, reply, before);
}

async function brokenEdit(thread) {
  const before = thread.files;
  const { entry } = lineChange(thread, "a.ts");
  const replace = `(${entry.search}`;
  await thread.call("ReadFiles", { file_paths: ["a.ts:1-3"] });
  const after = { ...before, "a.ts": before["a.ts"].replace(entry.search, replace) };
  try {
    const reply = await thread.changing(after, () => thread.call("EditFiles", { files: [{ ...entry, replace }] }));
    assert.match(reply.text, /syntax error/);
    await undo(thread, reply, before);
  } catch (error) {
    thread.mend = before;
    throw error;
  }
}

async function commandWrites(thread) {
  const [before, text] = [thread.files, word()];
  const name = `note${Math.floor(Math.random() * NOTES)}.txt`;
  const script = `echo ${text} >"$BELAY_TEMP_DIR/new" && mv "$BELAY_TEMP_DIR/new" ${name}`;
  const reply = await thread.changing({ ...before, [name]: `${text}\n` }, () => finished(thread.run(script), ""));
  // In a shared workspace, what the neighbour's command does meanwhile may count as this one's.
  if (thread.alone && !/does not cover/.test(reply.text)) await undo(thread, reply, before);
}

async function codeMap(thread) {
  const n = Math.floor(Math.random() * 100);
  const { text } = await thread.call("CodeMap", { operation: "references", name: `step${n}`, path: thread.folder });
  // On a starved machine a search can run out of time, which is right as long as it says so.
  if (/^pending = |^skipped = \d+ over 2 s/m.test(text)) thread.tally["searches that ran out of time"]++;
  else for (const place of [`a.ts:${3 * n + 1}: `, `b.py:${2 * n + 1}: `]) assert(text.includes(place), text);
}

async function image(thread) {
  const file_path = `${thread.outside}/picture.png`;
  await Bun.write(file_path, PICTURE);
  const reply = await thread.call("ReadImage", { file_path });
  assert(reply.image?.mimeType === "image/png" && /40x30/.test(reply.text), reply.text);
}

async function save(thread) {
  const description = word();
  const args = { id: thread.id, description, project_root_path: thread.folder, relevant_file_globs: ["*.ts"] };
  const saved = await Bun.file((await thread.call("ContextSave", args)).field("saved")).text();
  assert(saved.includes(description) && saved.includes(thread.files["a.ts"]), "the saved task is incomplete");
}

/** How often each job is chosen. */
export const WEIGHTS = [
  [8, echo],
  [6, read],
  [6, edit],
  [4, commandWrites],
  [3, variable],
  [2, polled, prompt, codeMap, brokenEdit],
  [1, longOutput, background, shellExit, image, save],
];
