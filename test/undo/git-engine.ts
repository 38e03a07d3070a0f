// Drives the git module alone, without the tracker and the journal. Working files are left as they are.
import * as fs from "node:fs";
import { isFileKey, restoreFile } from "../../src/undo/file-store.ts";
import { captureGit, gitFoldersOf } from "../../src/undo/git/capture.ts";
import { describeGit, gitChangesOf } from "../../src/undo/git/changes.ts";
import { planGitUndo } from "../../src/undo/git/plan.ts";
import { onDisk } from "../../src/undo/names.ts";

async function applyPlan({ steps, contents }) {
  for (const { path, before, after } of steps.toReversed()) {
    if (after && after.kind !== "folder") fs.unlinkSync(onDisk(path));
    else if (after && before?.kind !== "folder") fs.rmdirSync(onDisk(path));
  }
  for (const { path, before } of steps) {
    if (!before) continue;
    if (before.kind === "folder") fs.mkdirSync(onDisk(path), { recursive: true });
    else if (before.kind === "link") fs.symlinkSync(before.data, onDisk(path));
    else if (isFileKey(before.data)) await restoreFile(before.data, path, { link: true });
    else fs.writeFileSync(onDisk(path), contents.get(before.data));
    if (before.kind !== "link") fs.chmodSync(onDisk(path), before.mode);
  }
}

export function gitEngine(workspace, env) {
  const snapshots = new Map();
  const shell = (script) =>
    Bun.spawnSync(["bash", "-c", script], { cwd: workspace, env, stderr: "ignore" }).stdout.toString();
  async function catchUp() {
    const tops = shell('find "$PWD" -name .git -prune')
      .split("\n")
      .filter(Boolean)
      .map((path) => path.slice(0, -5));
    const spans = [];
    for (const gitDir of new Set([...snapshots.keys(), ...gitFoldersOf(tops)])) {
      const last = snapshots.get(gitDir);
      snapshots.set(gitDir, await captureGit(gitDir, last));
      spans.push({ gitDir, before: last?.root, after: snapshots.get(gitDir).root });
    }
    return spans;
  }
  return {
    shell,
    async run(script, unsure = false) {
      await catchUp();
      const startedAt = Date.now();
      shell(script);
      const changes = await gitChangesOf(await catchUp(), { workspace, startedAt, unsure });
      return { changes: JSON.parse(JSON.stringify(changes)), text: describeGit(changes) };
    },
    async undo({ changes }) {
      const plan = await planGitUndo(changes);
      const refusal = [...plan.conflicts.map(({ what }) => what), ...plan.obstacles].join("; ");
      if (!refusal) await applyPlan(plan);
      return { refusal, changes: plan.changes, text: describeGit(plan.changes) };
    },
  };
}
