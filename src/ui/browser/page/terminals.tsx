// The live terminals: each thread's main shell and its background commands.
import { useEffect, useRef, useState } from "preact/hooks";
import type { LiveCommand } from "../../../app/review/data.ts";
import { messageOf } from "../../../runtime/refusal.ts";
import type { TerminalMessage } from "../../protocol.ts";
import { baseName, oneLine } from "../shared/format.ts";
import { Elapsed, Empty, Icon, Pending, Sentence } from "../shared/parts.tsx";
import { useAction, useReview } from "../shared/review.ts";
import { linkTo, type PlacedThread, terminalName, threadsIn, usePage } from "./context.ts";
import { openSocket, STOPPED } from "./session.ts";

const RETRY_MS = 1000;

interface TerminalTab {
  name: string;
  thread: PlacedThread;
  command?: LiveCommand;
}

/** In an order that does not change as threads are used. */
function terminalsOf(threads: PlacedThread[]): TerminalTab[] {
  return threads
    .filter(({ live }) => live)
    .sort((a, b) => a.workspace.localeCompare(b.workspace) || a.id.localeCompare(b.id))
    .flatMap((thread) => [
      { name: thread.id, thread, command: thread.running.find(({ backgroundId }) => !backgroundId) },
      ...thread.running
        .filter(({ backgroundId }) => backgroundId)
        .map((command) => ({ name: terminalName(thread.id, command.backgroundId), thread, command })),
    ]);
}

export function StopButton({ threadId, id }: { threadId: string; id: string }) {
  const { call, tell } = usePage();
  const { busy, run } = useAction();
  const stop = () => call("stop", { threadId, id }).catch((error) => tell(messageOf(error)));
  return (
    <button type="button" class="danger" disabled={busy} onClick={() => run(stop)}>
      <Icon name="stop" /> {busy ? "Stopping…" : "Stop"}
    </button>
  );
}

/** Joins again for as long as `isLive`, so it outlasts a guardian that is replaced. The last screen stays in view. */
function Screen({ name, isLive }: { name: string; isLive: boolean }) {
  const { key } = usePage();
  const { revealed } = useReview();
  const holder = useRef<HTMLDivElement>(null);
  const wanted = useRef(isLive);
  wanted.current = isLive;
  const [closedBecause, setClosedBecause] = useState<string>();
  const ended = closedBecause ?? (isLive ? undefined : "This terminal has ended.");
  const [paused, setPaused] = useState(false);

  useEffect(() => {
    const [thread = "", background] = name.split("/");
    const query = new URLSearchParams({ thread, reveal: String(revealed), ...(background && { background }) });
    let socket: WebSocket | undefined;
    const opening = import("./emulator.ts").then(({ openEmulator }) => {
      if (!holder.current) return undefined;
      const onKeys = (keys: string): void => void (socket?.readyState === WebSocket.OPEN && socket.send(keys));
      const emulator = openEmulator(holder.current, { onKeys, onPaused: setPaused });
      function join(): void {
        socket = openSocket(key, `/terminal?${query}`);
        socket.onmessage = ({ data }) => {
          const message: TerminalMessage = JSON.parse(data);
          setClosedBecause("ended" in message ? message.ended : undefined);
          if (!("ended" in message)) emulator.show(message);
        };
        socket.onclose = () => setClosedBecause((reason) => reason ?? STOPPED);
      }
      join();
      const timer = setInterval(() => wanted.current && socket?.readyState === WebSocket.CLOSED && join(), RETRY_MS);
      return () => {
        clearInterval(timer);
        if (socket) Object.assign(socket, { onmessage: null, onclose: null }).close();
        emulator.dispose();
      };
    });
    const opened = opening.catch(() => void setClosedBecause(STOPPED));
    return () => void opened.then((close) => close?.());
  }, [key, name, revealed]);

  return (
    <>
      <div class="screen">
        <div ref={holder} tabIndex={-1} />
      </div>
      <p class={`status ${ended || paused ? "warn" : ""}`} role="status">
        {ended ? (
          <Sentence text={ended} />
        ) : paused ? (
          "There is new output. Scroll to the end, or clear the selection, to see it."
        ) : (
          <>
            Click or press <kbd>t</kbd> to type. <kbd>Ctrl-]</kbd> leaves. The chat can read this terminal.
          </>
        )}
      </p>
    </>
  );
}

export function Terminals() {
  const { route, live } = usePage();
  const threads = threadsIn(route, live.projects);
  const tabs = terminalsOf(threads);
  const first = (tabs.find(({ command }) => command) ?? tabs.find(({ name }) => name === threads[0]?.id) ?? tabs[0])
    ?.name;
  // Once it is shown, a terminal stays. Otherwise keys could go to another one that has just become busy.
  const name = route.terminal;
  useEffect(() => {
    if (!name && first) location.replace(linkTo({ ...route, terminal: first }));
  }, [name, first]);

  if (live.viewOnly) {
    return (
      <Empty icon="command" title="Terminals are closed on this page">
        Run <code>belay ui</code> in a terminal of your own to watch them and type into them.
      </Empty>
    );
  }
  if (!name) {
    return first || !live.projects ? (
      <Pending />
    ) : (
      <Empty icon="command" title="No live terminal">
        A thread gets a shell with its first command. You can then watch it here, type into it and stop what it runs.
      </Empty>
    );
  }
  const current = tabs.find((tab) => tab.name === name);
  return (
    <div class="terminals">
      <nav class="terminal-tabs" aria-label="Terminals">
        {tabs.map(({ name: own, thread, command }) => (
          <a key={own} href={linkTo({ ...route, terminal: own })} aria-current={own === name}>
            <span class={`dot ${command ? "busy" : "idle"}`} />
            <span class="name">{command?.backgroundId ? oneLine(command.text.slice(0, 60)) : "Main shell"}</span>
            <span class="muted">
              {route.project ? thread.id : `${oneLine(baseName(thread.workspace))} · ${thread.id}`}
            </span>
          </a>
        ))}
      </nav>
      <section class="terminal-frame" aria-label="Terminal">
        <header>
          <code>{current?.command ? oneLine(current.command.text) : current ? "Idle" : "Ended"}</code>
          {current?.command && (
            <>
              <span class="muted">
                <Elapsed since={current.command.startedAt} />
              </span>
              <StopButton key={current.command.id} threadId={current.thread.id} id={current.command.id} />
            </>
          )}
        </header>
        <Screen key={name} name={name} isLive={Boolean(current) || !live.projects} />
      </section>
    </div>
  );
}
