// What a guardian does for each request of the protocol.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import { startInspector } from "../inspectors.ts";
import { view } from "../output/screen.ts";
import { ANY_BACKGROUND, LAST_DIRECTORY, type Methods, type ShellLifetime } from "../protocol.ts";
import { announceEndings, firstToEnd, paneFor, startBackground } from "./background.ts";
import { addCommand, trigger } from "./commands.ts";
import { deliver, statusOf } from "./delivery.ts";
import { typeInto } from "./input.ts";
import { stopGuardian } from "./life.ts";
import { personRuns, prepare, readyShell } from "./readiness.ts";
import { abandonShell, closePane, startShell } from "./shells.ts";
import { type Guardian, type GuardianClient, type GuardianRequest, jobOf, panes, runningIn, until } from "./state.ts";
import { stopCommand } from "./stopping.ts";
import { runInTemporaryShell } from "./temporary.ts";
import { redraw, resizePane, unreadOf } from "./viewers.ts";
import { probe } from "./waiting.ts";

export interface RequestContext {
  guardian: Guardian;
  client: GuardianClient;
  request: GuardianRequest;
}

type Handlers = {
  [M in keyof Methods]: (params: Methods[M]["params"], context: RequestContext) => Promise<Methods[M]["result"]>;
};

/** A shell that has not taken up a typed alias by then never will. */
const TRIGGER_MS = 20_000;
const SETTLE_MS = 200;

/** A server that uses the shells keeps them alive, and says how long they are to last without it. */
function adopt({ guardian, client }: RequestContext, life?: ShellLifetime): Guardian {
  client.keepsAlive = true;
  guardian.life = life ?? guardian.life;
  return guardian;
}

export const METHODS: Handlers = {
  prepare: ({ confinement, waitMs, life }, context) =>
    prepare(adopt(context, life), confinement, waitMs, context.request),

  async inheritance({ confinement, life }, context) {
    const { main, rcFailed } = adopt(context, life);
    // A `cd` or `export` that was sent just before counts. Variables are saved at the prompt, after the result has left.
    const justStarted = Date.now() - (runningIn(main)?.startedAt ?? 0) < SETTLE_MS;
    const settled = (): boolean => !main.shell || main.shell.phase === "idle";
    if (justStarted) await until(context.guardian, () => !runningIn(main), SETTLE_MS);
    if (!runningIn(main) && main.shell && main.shell.phase !== "starting")
      await until(context.guardian, settled, 10 * SETTLE_MS);
    return { cwd: main.cwd, exports: main.confinement === confinement ? main.exports : undefined, rc: !rcFailed };
  },

  async launch(launch, { guardian }) {
    const { main } = guardian;
    if (main.shell || main.starting) rmSync(launch.folder, { recursive: true, force: true });
    else startShell(guardian, main, launch);
    return {};
  },

  async run({ wait, launch, temporary, expect, ...sent }, { guardian, request }) {
    if (launch) return deliver(guardian, startBackground(guardian, launch, sent), wait, request);
    const { main } = guardian;
    const shell = readyShell(guardian);
    const changed = expect && (expect.cwd !== (main.cwd ?? "/") || expect.confinement !== main.confinement);
    if (!shell || changed) return { busy: true };
    if (temporary) runInTemporaryShell(guardian, shell, temporary, sent);
    else {
      addCommand(guardian, main, sent);
      trigger(guardian, main, shell, sent);
    }
    const command = runningIn(main);
    clearTimeout(shell.triggerTimer);
    shell.triggerTimer = setTimeout(() => {
      if (main.shell?.phase === "triggered" && !command?.end) void abandonShell(guardian, main);
    }, TRIGGER_MS);
    return deliver(guardian, main, wait, request);
  },

  async watch({ background, wait }, context) {
    const [guardian, { request }] = [adopt(context), context];
    if (background !== ANY_BACKGROUND) return deliver(guardian, paneFor(guardian, background), wait, request);
    return deliver(guardian, await firstToEnd(guardian, wait, request), { ...wait, ms: 0 }, request);
  },

  endings: async (_, { guardian, request }) => announceEndings(guardian, request),

  async type({ background, pieces, confinement, wait }, context) {
    const pane = paneFor(adopt(context), background);
    await typeInto(context.guardian, pane, pieces, confinement);
    return deliver(context.guardian, pane, wait, context.request);
  },

  async kill({ background, wait }, context) {
    const pane = paneFor(adopt(context), background);
    await stopCommand(context.guardian, pane);
    return deliver(context.guardian, pane, wait, context.request);
  },

  async screen({ background, cells }, context) {
    const pane = paneFor(adopt(context), background);
    const screen = await view(pane.screen, cells);
    const command = pane.commands.at(-1);
    const report = command && { ...statusOf(command, probe(pane, command)), output: { head: "" } };
    return { screen, report, cwd: pane.cwd };
  },

  async status(_, { guardian }) {
    const { main, clients, activeAt } = guardian;
    const jobs = panes(guardian).flatMap((pane) => runningIn(pane) ?? []);
    const attached = [...clients].filter(({ viewing, keepsAlive }) => viewing && keepsAlive).length;
    const person = Boolean(main.shell && personRuns(main.shell));
    return { pid: process.pid, cwd: main.cwd, jobs: jobs.map(jobOf), attached, person, activeAt };
  },

  async unread({ id }, { guardian }) {
    const pane = panes(guardian).find(({ commands }) => commands.some((command) => command.id === id));
    const command = pane?.commands.find((candidate) => candidate.id === id);
    return pane && command && !command.endDelivered ? unreadOf(pane, command) : {};
  },

  async inspect({ marker, ...invocation }, { guardian, client, request }) {
    const shells = panes(guardian).flatMap(({ shell, parked }) => [...parked, shell ?? []].flat());
    if (!shells.some((shell) => shell.marker === marker && shell.launch.inspectOutside)) {
      throw new Refusal("This shell may not run programs outside its sandbox.");
    }
    const { exitCode, stop } = startInspector(invocation, async (stream, data) => {
      client.wire.send({ event: "printed", stream, data });
      while (client.wire.backlog() && !request.cancelled) await Bun.sleep(5);
    });
    let ended = false;
    void until(guardian, () => ended || request.cancelled).then(stop);
    try {
      return { exitCode: await exitCode };
    } finally {
      ended = true;
    }
  },

  async reset({ which }, { guardian }) {
    const { main } = guardian;
    const chosen = which === "all" ? panes(guardian) : [main];
    const ended = chosen.filter((pane) => pane !== main && runningIn(pane)).length;
    await Promise.all(chosen.map((pane) => Promise.resolve(pane.starting).then(() => closePane(guardian, pane))));
    // The reply says how many were ended, so they need no notices.
    for (const pane of chosen) for (const command of pane.commands) command.endAnnounced = true;
    Object.assign(main, { cwd: undefined, exports: undefined, confinement: undefined });
    Object.assign(guardian, { rcFailed: false, rcNeedsGuard: false });
    rmSync(join(guardian.folder, LAST_DIRECTORY), { force: true });
    return { ended };
  },

  shutdown: (_, { guardian }) => stopGuardian(guardian, "the thread's shells were ended"),

  async attach({ background, passive, banner, size }, { guardian, client }) {
    const pane = paneFor(guardian, background);
    client.keepsAlive = !passive;
    client.viewing = { pane, behind: false };
    pane.viewers.add(client);
    if (size) resizePane(pane, ...size);
    client.wire.send({ event: "size", ...pane.screen.size });
    await redraw(client, banner);
    return {};
  },
};
