// What a guardian does for each request of the protocol.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { view } from "../output/screen.ts";
import { LAST_DIRECTORY, type Life, type Methods } from "../protocol.ts";
import { paneFor, startBackground } from "./background.ts";
import { addCommand, trigger } from "./commands.ts";
import { deliver, type Request, statusOf } from "./delivery.ts";
import { typeInto } from "./input.ts";
import { shutDown } from "./life.ts";
import { personRuns, prepare, readyShell } from "./readiness.ts";
import { closePane, startShell } from "./shells.ts";
import { type Client, type Guardian, jobOf, panes, runningIn, until } from "./state.ts";
import { stopCommand } from "./stopping.ts";
import { redraw, resizePane } from "./viewers.ts";
import { probe } from "./waiting.ts";

export interface Asked {
  guardian: Guardian;
  client: Client;
  request: Request;
}

type Handlers = {
  [M in keyof Methods]: (params: Methods[M]["params"], asked: Asked) => Promise<Methods[M]["result"]>;
};

/** A shell that has not taken up a typed alias by then never will. */
const TRIGGER_MS = 20_000;
const SETTLE_MS = 200;

function adopt({ guardian, client }: Asked, life?: Life): Guardian {
  client.holds = true;
  guardian.life = life ?? guardian.life;
  return guardian;
}

export const METHODS: Handlers = {
  prepare: ({ confinement, waitMs, life }, asked) => prepare(adopt(asked, life), confinement, waitMs, asked.request),

  async inheritance({ confinement, life }, asked) {
    const { main, rcFailed } = adopt(asked, life);
    // A `cd` or `export` that was sent just before counts. Variables are saved at the prompt, after the result has left.
    const justStarted = Date.now() - (runningIn(main)?.startedAt ?? 0) < SETTLE_MS;
    const settled = (): boolean => !main.shell || main.shell.phase === "idle";
    if (justStarted) await until(asked.guardian, () => !runningIn(main), SETTLE_MS);
    if (main.shell?.phase === "closing") await until(asked.guardian, settled, 10 * SETTLE_MS);
    return { cwd: main.cwd, exports: main.confinement === confinement ? main.exports : undefined, rc: !rcFailed };
  },

  async launch(launch, { guardian }) {
    const { main } = guardian;
    if (main.shell || main.starting) rmSync(launch.folder, { recursive: true, force: true });
    else startShell(guardian, main, launch);
    return {};
  },

  async run({ wait, launch, expect, ...order }, { guardian, request }) {
    if (launch) return deliver(guardian, startBackground(guardian, launch, order), wait, request);
    const { main } = guardian;
    const shell = readyShell(guardian);
    const changed = expect && (expect.cwd !== (main.cwd ?? "/") || expect.confinement !== main.confinement);
    if (!shell || changed) return { busy: true };
    const command = addCommand(guardian, main, shell.launch.folder, order);
    trigger(main, shell, order.text);
    clearTimeout(shell.triggerTimer);
    shell.triggerTimer = setTimeout(() => {
      if (shell.phase === "triggered" && !command.end) void closePane(guardian, main);
    }, TRIGGER_MS);
    return deliver(guardian, main, wait, request);
  },

  watch: ({ background, wait }, asked) =>
    deliver(adopt(asked), paneFor(asked.guardian, background), wait, asked.request),

  async type({ background, pieces, confinement, wait }, asked) {
    const pane = paneFor(adopt(asked), background);
    await typeInto(asked.guardian, pane, pieces, confinement);
    return deliver(asked.guardian, pane, wait, asked.request);
  },

  async kill({ background, wait }, asked) {
    const pane = paneFor(adopt(asked), background);
    await stopCommand(asked.guardian, pane);
    return deliver(asked.guardian, pane, wait, asked.request);
  },

  async screen({ background, cells }, asked) {
    const pane = paneFor(adopt(asked), background);
    const screen = await view(pane.screen, cells);
    const command = pane.commands.at(-1);
    const report = command && { ...statusOf(command, probe(pane, command)), output: { head: "" } };
    return { screen, report, cwd: pane.cwd };
  },

  async status(_, { guardian }) {
    const { main, clients, activeAt } = guardian;
    const jobs = panes(guardian).flatMap((pane) => runningIn(pane) ?? []);
    const attached = [...clients].filter(({ viewing, holds }) => viewing && holds).length;
    const person = Boolean(main.shell && personRuns(main.shell));
    return { pid: process.pid, cwd: main.cwd, jobs: jobs.map(jobOf), attached, person, activeAt };
  },

  async reset({ which }, { guardian }) {
    const { main } = guardian;
    const chosen = which === "all" ? panes(guardian) : [main];
    const ended = chosen.filter((pane) => pane !== main && runningIn(pane)).length;
    await Promise.all(chosen.map((pane) => Promise.resolve(pane.starting).then(() => closePane(guardian, pane))));
    Object.assign(main, { cwd: undefined, exports: undefined, confinement: undefined });
    guardian.rcFailed = false;
    rmSync(join(guardian.folder, LAST_DIRECTORY), { force: true });
    return { ended };
  },

  shutdown: (_, { guardian }) => shutDown(guardian, "the thread's shells were ended"),

  async attach({ background, passive, banner, size }, { guardian, client }) {
    const pane = paneFor(guardian, background);
    client.holds = !passive;
    client.viewing = { pane, behind: false };
    pane.viewers.add(client);
    if (size) resizePane(pane, ...size);
    await redraw(client, banner);
    return {};
  },
};
