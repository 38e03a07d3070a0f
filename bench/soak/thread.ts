// One conversation in the soak: it knows what its folder must hold, and what a kill may and may not do to that.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { firstFiles } from "./jobs.ts";

/** What a client is rightly told when each kind of process dies under its call. */
const CUT_SHORT = {
  server: /Connection closed|Not connected|EPIPE|no background command|No command is running/,
  guardian:
    /shells were ended during this call|shells have ended|without their variables|no background command|No command is running/,
  shell: /The shell ended|new shell|shell had to be replaced|No command is running/,
  "language server": /language server/,
  converter: /the converter crashed/,
  page: /socket connection was closed|Unable to connect|ECONNRESET/,
};
/** A call that starts this soon after a kill may still meet the dying process. */
const DYING_MS = 500;

const onDisk = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

function differences(found, wanted) {
  const names = new Set([...Object.keys(found), ...Object.keys(wanted)]);
  return [...names].filter((name) => found[name] !== wanted[name]);
}

function restore(thread, files) {
  for (const name of differences(onDisk(thread.folder), files)) {
    if (name in files) writeFileSync(join(thread.folder, name), files[name]);
    else rmSync(join(thread.folder, name));
  }
  thread.files = files;
}

/** `server.chat` and `page.ui` are promises of the current connections; `tally` holds the soak's counts. */
export async function openThread(box, { server, page }, tally, { workspace, name, alone, typed }) {
  for (const [file, text] of Object.entries(firstFiles())) box.put(`${workspace}/${name}/${file}`, text);
  const opened = await (await server.chat).call("Initialize", { any_workspace_path: box.path(workspace) });
  const thread = {
    id: opened.field("thread_id"),
    folder: box.path(`${workspace}/${name}`),
    outside: opened.field("temp_dir"),
    files: firstFiles(),
    server,
    page,
    alone,
    typed,
    /** When a process of each kind that the thread uses was last killed. */
    struck: {},
    tally,
    async call(tool, args) {
      tally.calls++;
      const reply = await (await server.chat).call(tool, { thread_id: thread.id, ...args });
      assert(!reply.isError, reply.text);
      return reply;
    },
    async ask(name, argument) {
      tally.calls++;
      return (await page.ui).ask(name, argument);
    },
    run: (command, args) => thread.call("BashCommand", { command, wait_for_seconds: 50, ...args }),
    /** Makes a call that is to leave the folder as `after`. */
    async changing(after, call) {
      thread.intended = after;
      const reply = await call();
      [thread.files, thread.intended] = [after, undefined];
      return reply;
    },
  };
  await thread.run(`cd ${name}`);
  return thread;
}

/** As a model would after a lost call: it stops what may still run, and checks where the shell is. */
async function recover(thread, box) {
  await thread.call("BashCommand", { kill: true });
  // The reply that named a background command may be the one that was lost.
  const live = JSON.parse((await box.cli("list", "--json")).stdout).find(({ thread_id }) => thread_id === thread.id);
  for (const { bg_command_id } of live?.jobs ?? []) {
    await thread.call("BashCommand", { kill: true, bg_command_id });
  }
  assert.equal((await thread.run("true")).field("cwd"), thread.folder);
  // An edit of the same files waits for the rollback of one that was cut short.
  const files = [{ file_path: "a.ts", search: "step0(", replace: "step0( " }];
  await thread.call("EditFiles", { files, dry_run: true }).catch(() => {});
}

/** Runs a job. Gives what went wrong: the kind of fault and its description. */
export async function attempt(thread, job, box) {
  const faults = [];
  const started = Date.now();
  for (let work = job, tries = 0; work && tries < 5; tries++) {
    try {
      await work(thread, box);
      work = undefined;
    } catch (error) {
      const kills = Object.keys(thread.struck).filter((kind) => thread.struck[kind] > started - DYING_MS);
      if (!kills.some((kind) => CUT_SHORT[kind].test(`${error.message} ${error.actual}`)))
        faults.push([
          "wrong replies",
          `${work.name}${kills.length ? `, during a kill of a ${kills}` : ""}: ${error.message}`,
        ]);
      work = recover;
    }
  }
  const found = onDisk(thread.folder);
  const allowed = [thread.files, thread.intended].find((files) => files && !differences(found, files).length);
  if (!allowed) faults.push(["damaged files", `${job.name}: ${differences(found, thread.files).join(", ")}`]);
  restore(thread, thread.mend ?? allowed ?? thread.files);
  [thread.intended, thread.mend] = [];
  return faults;
}
