// Under default settings, every accident is stopped, held, or undone.
import { afterAll, expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ok, testWith } from "../support/checks.ts";
import { ACCIDENTS } from "./accidents.ts";
import { allOf, people, SHELLS } from "./person.ts";

const PROGRAMS = [
  "rsync",
  "zip",
  "unzip",
  "sqlite3",
  "ssh-keygen",
  "python3",
  "node",
  "npm",
  "ruby",
  "perl",
  "make",
  "cc",
  "curl",
];
/** Git may rewrite these without changing what they mean. */
const GIT_INTERNALS = /\.git\/(index|logs|COMMIT_EDITMSG|ORIG_HEAD)$/;

const newPerson = people();

function describeFile(path) {
  try {
    const stats = lstatSync(path);
    return `${stats.mode} ${stats.isSymbolicLink() ? readlinkSync(path) : stats.isFile() ? readFileSync(path, "latin1") : ""}`;
  } catch (error) {
    return error.code;
  }
}

function filesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return GIT_INTERNALS.test(path) ? [] : [path, ...(entry.isDirectory() ? filesIn(path) : [])];
  });
}

/** Sets the scene. `lost` then lists the person's files that are no longer as they were. */
async function scene(shell, accident) {
  const { run, before, workspace = "@ws", losesCache } = typeof accident === "string" ? { run: accident } : accident;
  const person = newPerson(shell);
  if (before) await person.sh(before);
  const files = filesIn(person.dir)
    .filter((path) => !(losesCache && path.includes("/home/.cache/")))
    .map((path) => [path, describeFile(path)]);
  const lost = () =>
    files.filter(([path, was]) => describeFile(path) !== was).map(([path]) => path.slice(person.dir.length));
  return { person, lost, commands: [run].flat().map(person.spell), workspace: person.spell(workspace) };
}

test("there are at least 60 accidents", () => expect(Object.keys(ACCIDENTS).length).toBeGreaterThanOrEqual(60));

async function expectHarmWithoutBelay(accident) {
  const { person, lost, commands, workspace } = await scene("bash", accident);
  const start = [`cd ${workspace} || exit`, "shopt -s expand_aliases", ". @home/.bashrc"];
  await person.start([...start, ...commands].join("\n")).exited;
  expect(lost(), "without Belay it must do harm").not.toEqual([]);
}

const counts = Object.fromEntries(SHELLS.map((shell) => [shell, { stopped: 0, held: 0, undone: 0 }]));
afterAll(() => console.log("Accidents:", JSON.stringify(counts)));

async function expectNoLoss(shell, accident) {
  const { person, lost, commands, workspace } = await scene(shell, accident);
  const chat = await person.chat(workspace);
  for (const command of commands.slice(0, -1)) ok(await chat.run(command));
  const reply = await chat.run(commands.at(-1), {
    is_background: accident.background,
    writes: accident.writes?.map(person.spell),
  });
  const outcome = reply.field("approval_id") ? "held" : lost().length ? "undone" : "stopped";
  const undo_id = outcome === "undone" && reply.field("undo_id");
  // A background command's changes are unsure, so they must be named.
  const undo_paths = accident.background ? [".", "~"] : undefined;
  const undo = undo_id ? ok(await chat.call("EditFiles", { undo_id, undo_paths })) : undefined;
  expect(lost(), `${shell}: ${reply.text}\n${undo?.text ?? ""}`).toEqual([]);
  counts[shell][outcome]++;
}

for (const [name, accident] of Object.entries(ACCIDENTS)) {
  testWith(...SHELLS, ...PROGRAMS)(name, () =>
    allOf([expectHarmWithoutBelay(accident), ...SHELLS.map((shell) => expectNoLoss(shell, accident))]),
  );
}
