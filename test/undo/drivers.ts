// Two ways for the random sequences to run commands and undos. Each gives `run` and `undo`.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { closeResources } from "../../src/runtime/resources.ts";
import { finishTracking, startTracking } from "../../src/undo/checkpoints.ts";
import { findChange } from "../../src/undo/history/history.ts";
import { undoChanges } from "../../src/undo/undo.ts";
import { executable } from "../support/box.ts";
import { connect } from "../support/chat.ts";
import { until } from "../support/checks.ts";
import { processesWithHome } from "../support/processes.ts";

export function shell(workspace, text) {
  const argv = ["bash", "-c", `cd "$0" || exit\n${text}`, workspace];
  Bun.spawnSync(argv, { env: process.env, stdio: ["ignore", "ignore", "ignore"] });
}

/** Calls the engine in this process, which is ten times as quick. A kill drops everything that the engine has open. */
export function engineDriver(workspace) {
  const author = { principal: "local", threadId: "thread", workspace };
  let count = 0;
  return {
    async run(text, { person, kill }) {
      const commandId = `c${count++}`;
      const { complete } = await startTracking({ ...author, commandId, command: text, title: "" });
      shell(workspace, text);
      if (person) shell(workspace, person);
      if (kill) closeResources();
      const { undoId, caveats } = await finishTracking(commandId, person ? Number.POSITIVE_INFINITY : 0);
      return { undoId, remarks: complete ? caveats : ["incomplete cover", ...caveats] };
    },
    async undo(id, all) {
      const { done, problem } = await undoChanges([findChange(id)], author, { paths: all ? ["/"] : undefined });
      return { undoId: done?.undoId, refusal: problem?.kind, text: JSON.stringify(problem) };
    },
    close: closeResources,
  };
}

const REFUSALS = {
  conflict: /would lose later changes/,
  "nothing to undo": /^Nothing to undo/,
  unsure: /a person or another chat may have made/,
};

/** Talks to the executable, and kills its server, its guardian or both with SIGKILL while a command runs. */
export async function serverDriver(workspace) {
  const [script, ready, go] = ["script", "ready", "go"].map((name) => `${workspace}.${name}`);
  const serve = () => connect({ argv: [executable, "--no-rc"], cwd: "/", env: process.env });
  const guardians = () => processesWithHome(process.env.HOME).filter(({ command }) => / guardian\b/.test(command));
  let chat = await serve();
  await chat.initialize({ any_workspace_path: workspace });
  const thread_id = chat.thread;

  async function killAll(pids) {
    for (const pid of pids) process.kill(pid, "SIGKILL");
    const isAlive = ({ pid }) => pids.includes(pid);
    await until("the kill", () => !processesWithHome(process.env.HOME).some(isAlive));
  }

  async function interrupted(command, { person, kill }) {
    for (const path of [ready, go]) rmSync(path, { force: true });
    const waiting = `${command}; : >${ready}; until [ -e ${go} ]; do sleep 0.02; done`;
    const call = { thread_id, command: waiting, is_background: Boolean(person), wait_for_seconds: 0.05 };
    const bg_command_id = (await chat.shell(call)).field("bg_command_id");
    await until("the command's work", () => existsSync(ready));
    if (person) shell(workspace, person);
    const [server, guardian] = [kill && kill !== "guardian", kill && kill !== "server"];
    await killAll([...(server ? [chat.pid] : []), ...(guardian ? guardians().map(({ pid }) => pid) : [])]);
    writeFileSync(go, "");
    if (server) [, chat] = await Promise.all([chat.close(), serve()]);
    const check = await chat.shell({ thread_id, status_check: true, bg_command_id, wait_for_seconds: 30 });
    return guardian ? `${check.text}\n${(await chat.shell({ thread_id, command: "true" })).text}` : check.text;
  }

  const seen = new Set();
  return {
    async run(text, turn) {
      writeFileSync(script, `cd ${workspace} || exit\n${text}`);
      const command = `cd /; bash ${script} >/dev/null 2>&1`;
      const plain = () => chat.shell({ thread_id, command, wait_for_seconds: 50 }).then((reply) => reply.text);
      const reply = await (turn.person || turn.kill ? interrupted(command, turn) : plain());
      const ids = [...reply.matchAll(/undo_id (?:=|is) (\w+)/g)].map(([, id]) => id);
      const undoId = ids.find((id) => !seen.has(id));
      seen.add(undoId);
      return { undoId, remarks: reply.match(/^(Not covered|Undo |Moved in).*/gm) ?? [], reply };
    },
    async undo(undo_id, all) {
      const reply = await chat.call("EditFiles", { thread_id, undo_id, undo_paths: all ? ["."] : undefined });
      const kind = Object.keys(REFUSALS).find((name) => REFUSALS[name].test(reply.text)) ?? "git";
      return { undoId: reply.field("undo_id"), refusal: reply.isError ? kind : undefined, text: reply.text };
    },
    async close() {
      await killAll([chat.pid, ...guardians().map(({ pid }) => pid)]);
      await chat.close();
    },
  };
}
