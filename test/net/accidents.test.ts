// Under default settings, every accident is stopped, held, or undone.
import { afterAll, describe, expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ok, testWith } from "../support/checks.ts";
import { ACCIDENTS } from "./accidents.ts";
import { people } from "./person.ts";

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
  const { run, before, workspace = "@ws", ownFolders } = typeof accident === "string" ? { run: accident } : accident;
  const person = newPerson(shell);
  if (before) await person.sh(before);
  const files = filesIn(person.dir)
    .filter((path) => !(ownFolders && /\/home\/\.(config|cache|local)\//.test(path)))
    .map((path) => [path, describeFile(path)]);
  const lost = () =>
    files.filter(([path, was]) => describeFile(path) !== was).map(([path]) => path.slice(person.dir.length));
  return { person, lost, commands: [run].flat().map(person.spell), workspace: person.spell(workspace) };
}

test("there are at least 60 accidents", () => expect(Object.keys(ACCIDENTS).length).toBeGreaterThanOrEqual(60));

testWith(...PROGRAMS)("each accident does harm without Belay", async () => {
  const harmless = [];
  for (const [name, accident] of Object.entries(ACCIDENTS)) {
    const { person, lost, commands, workspace } = await scene("bash", accident);
    await person.start(
      [`cd ${workspace} || exit`, "shopt -s expand_aliases", ". @home/.bashrc", ...commands].join("\n"),
    ).exited;
    if (lost().length === 0) harmless.push(name);
  }
  expect(harmless).toEqual([]);
});

for (const shell of ["bash", "zsh"]) {
  describe(shell, () => {
    const counts = { stopped: 0, held: 0, undone: 0 };
    afterAll(() => console.log(`Accidents in ${shell}:`, JSON.stringify(counts)));

    for (const [name, accident] of Object.entries(ACCIDENTS)) {
      testWith(shell, ...PROGRAMS)(name, async () => {
        const { person, lost, commands, workspace } = await scene(shell, accident);
        const chat = await person.chat(workspace);
        let reply: Awaited<ReturnType<typeof chat.run>>;
        for (const command of commands) reply = await chat.run(command);
        const outcome = reply.field("approval_id") ? "held" : lost().length ? "undone" : "stopped";
        const id = reply.field("undo_id");
        const undo = outcome === "undone" && id ? ok(await chat.call("EditFiles", { undo_id: id })) : undefined;
        expect(lost(), `${reply.text}\n${undo?.text ?? ""}`).toEqual([]);
        counts[outcome]++;
      });
    }
  });
}
