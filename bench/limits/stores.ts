// Limits on what is kept. An age is tried by back-dating the stored records, to a minute before its end and a minute after.
import { Database } from "bun:sqlite";
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { HOUR } from "../../test/http/oauth.ts";
import { until } from "../../test/support/checks.ts";
import { startUi } from "../../test/ui/browser.ts";
import { opaque, stateOf, undo } from "../../test/undo/acts.ts";

const MIB = 2 ** 20;
const MINUTE = HOUR / 60;
const DAY = 24 * HOUR;

function sql(path, query) {
  using database = new Database(path);
  database.run("PRAGMA busy_timeout = 10000");
  return database.query(query).values()?.flat();
}

const stored = (box, name, query) => sql(`${stateOf(box)}/${name}.db`, query);

/** Gives the first of `ids` an age a minute past `limit`, and the second one a minute short of it. */
function backDate(box, [name, table, key, column], ids, limit) {
  for (const [index, id] of ids.entries()) {
    const time = Date.now() - limit + (index ? MINUTE : -MINUTE);
    const changed = stored(box, name, `UPDATE ${table} SET ${column} = ${time} WHERE ${key} = '${id}' RETURNING 1`);
    assert(changed.length, `${table} has no ${id}`);
  }
}

const CHANGES = ["undo", "changes", "id", "at"];
const HELD = ["approvals", "held", "id", "heldAt"];
const idsOf = (replies, field) => replies.map((reply) => reply.field(field));
const isGone = async (chat, reply) =>
  /no change with the undo id/.test((await undo(chat, reply, { dry_run: true })).text);

async function oldChange(box, chat) {
  const [old, young] = [await chat.run("echo 1 >a"), await chat.run("echo 1 >b")];
  await chat.close();
  backDate(box, CHANGES, idsOf([old, young], "undo_id"), 7 * DAY);
  const next = await box.open();
  await until("the trim", () => isGone(next, old));
  await undo(next, young);
  assert(!box.has("b"));
}

const SMALL_STORE = ["--undo-size", "16MiB"];

async function roomForChanges(box, chat) {
  const fill = (through) => through.run(opaque(box, `head -c ${MIB} /dev/urandom >f`));
  const [old, young] = [await fill(chat), await fill(chat)];
  backDate(box, CHANGES, idsOf([old, young], "undo_id"), DAY);
  for (let n = 0; n < 20; n++) await fill(chat);
  assert.deepEqual([await isGone(chat, old), await isGone(chat, young)], [true, false]);
}

async function unusedThread(box, chat) {
  const opened = [];
  for (let n = 0; n < 2; n++) opened.push(await chat.initialize({ any_workspace_path: box.ws, thread_id: "" }));
  await chat.close();
  await box.cli("kill", "--all");
  backDate(box, ["threads", "threads", "id", "usedAt"], idsOf(opened, "thread_id"), 7 * DAY);
  await box.open();
  const [old, young] = idsOf(opened, "temp_dir");
  await until("the sweep", () => !box.has(old));
  assert(box.has(young));
}

/** The page's entries for the thread's commands, oldest first, and a way to get the output of one. */
async function outputsOnPage(box, count) {
  const ui = await startUi(box);
  const entries = async () => (await ui.ask("timeline", { kinds: ["command"], limit: 1000 })).entries;
  await until("the log", async () => (await entries()).length === count);
  const ids = (await entries()).map(({ id }) => id).reverse();
  const outputOf = async (id) => (await ui.ask("entry", { id })).output;
  await until("the output is stored", () => outputOf(ids.at(-1)));
  return { ids, outputOf };
}

async function oldOutput(box, chat) {
  for (const word of ["old", "young"]) await chat.run(`echo ${word}`);
  const { ids, outputOf } = await outputsOnPage(box, 2);
  backDate(box, ["outputs", "pieces", "command", "at"], ids, 7 * DAY);
  assert.deepEqual([await outputOf(ids[0]), await outputOf(ids[1])], [undefined, "young\n"]);
}

/** What two commands printed, one just under the limit of later output and one just over it. The later output is made up. */
async function muchOutput(box, chat) {
  for (const word of ["old", "young"]) await chat.run(`yes ${word} | head -1000`);
  const { ids, outputOf } = await outputsOnPage(box, 2);
  const [end] = stored(box, "outputs", "SELECT max(total) FROM pieces");
  const filler = `${end + 32 * MIB - 1000}, 'filler', ${Date.now()}, 'last', hex(zeroblob(${16 * MIB - 550}))`;
  stored(box, "outputs", `INSERT INTO pieces VALUES (${filler})`);
  await chat.run("echo last");
  await until("the oldest output is dropped", async () => !(await outputOf(ids[0])));
  assert.match(await outputOf(ids[1]), /^young/);
}

/** Two calls are held and answered. Gives the replies to both when they are made again, an hour later. */
async function answeredCalls(box, chat, choice) {
  const call = (word) => chat.run(`echo ${word}`, { unprotected: true });
  const ids = idsOf([await call("old"), await call("young")], "approval_id");
  const ui = await startUi(box);
  for (const id of ids) await ui.ask("answer", { id, choice });
  backDate(box, HELD, ids, HOUR);
  const [old, young] = [await call("old"), await call("young")];
  assert(old.field("approval_id"), old.text);
  return young;
}

const AGES = [
  ["A change after 7 days", oldChange],
  ["A change in a full store after 24 hours", roomForChanges, SMALL_STORE],
  ["An unused thread after 7 days", unusedThread],
  ["A command's output after 7 days", oldOutput],
  ["A yes after an hour", async (box, chat) => assert.equal((await answeredCalls(box, chat, "once")).output, "young")],
  [
    "A no after an hour",
    async (box, chat) => assert.match((await answeredCalls(box, chat, "deny")).text, /user denied/),
  ],
].map(([title, trial, flags]) => ({
  title,
  flags,
  run: (box, chat) => trial(box, chat).then(() => "kept a minute before, gone a minute after"),
}));

async function log(box, chat) {
  const files = ["activity.1.jsonl", "activity.jsonl"].map((name) => `${stateOf(box)}/${name}`);
  // Each entry keeps 4,000 characters of its command, at three bytes each. Together they would fill three files.
  for (let n = 0; n < 1050; n++) await chat.run(`: ${n} ${"大".repeat(4100)}`);
  const sizes = files.map((path) => statSync(path).size);
  assert(sizes[0] >= 4 * MIB && sizes.every((size) => size < 4 * MIB + 13_000), `the files have ${sizes} bytes`);
  const entries = Bun.JSONL.parse((await box.cli("log", "--json")).stdout);
  assert(!entries[0].text.startsWith(": 0 ") && entries.every(({ text }) => text.length < 4100));
  return `${sizes.map((size) => (size / MIB).toFixed(1)).join(" and ")} MiB kept`;
}

async function codeMapCache(box, chat) {
  const path = `${box.home}/.cache/belay/codemap.db`;
  const usedMib = () =>
    sql(path, "SELECT (page_count - freelist_count) * 4096 FROM pragma_page_count, pragma_freelist_count")[0] / MIB;
  const fillers = () => sql(path, "SELECT count(*) FROM facts WHERE day = 0")[0];
  async function outlineAt(mib) {
    while (mib && usedMib() < mib) {
      const rows = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${Math.ceil(8 * (mib - usedMib()))})`;
      sql(path, `${rows} INSERT INTO facts SELECT random(), 0, 0, zeroblob(65536) FROM n`);
    }
    const before = mib && { count: fillers(), mib: usedMib() };
    box.put(`f${mib}.ts`, `export function at${mib}() {}\n`);
    assert.match((await chat.call("CodeMap", { operation: "outline", path: box.ws })).text, new RegExp(`at${mib}`));
    return before;
  }
  await outlineAt(0);
  assert.equal((await outlineAt(511)).count, fillers());
  assert((await outlineAt(514)).mib > 512);
  await until("the oldest are dropped", () => usedMib() <= 512);
  assert(usedMib() > 509);
  return `${usedMib().toFixed(1)} MiB kept`;
}

async function backgroundResults(_, chat) {
  const ids = [];
  for (let n = 0; n < 65; n++) ids.push((await chat.run(`echo ${n}`, { is_background: true })).field("bg_command_id"));
  const check = (bg_command_id) => chat.shell({ status_check: true, bg_command_id });
  await until("the first is forgotten", async () => /no background command/.test((await check(ids[0])).text));
  assert.equal((await check(ids[1])).field("exit code"), "0");
  return "the last 64 kept";
}

/** Folders count too, so 20 of 100 files each are 20 paths too many. */
async function settings(box, chat) {
  box.sh(`cd ${box.home}; mkdir -p .tool{10..29}; for d in .tool*; do touch $d/{100..199}; done`);
  const wiped = await chat.run(opaque(box, `rm ${box.home}/.tool*/*`));
  await undo(chat, wiped);
  const restored = box.sh(`find ${box.home}/.tool* -type f`).trim().split("\n").length;
  assert(restored > 1950 && restored < 2000, `${restored} came back`);
  return `${restored} came back`;
}

export const STORES = [
  { title: "2,000 settings files in 20 folders", run: settings },
  ...AGES,
  {
    title: "Output under 32 million later characters",
    run: (box, chat) => muchOutput(box, chat).then(() => "dropped"),
  },
  { title: "A log of 12 MiB", run: log },
  { title: "A code map cache of 512 MiB", run: codeMapCache },
  { title: "65 results of background commands", run: backgroundResults },
];
