// What surrounds every view: the sidebar, the tabs, and whatever waits for the owner.
import { useEffect, useState } from "preact/hooks";
import { baseName, counted, oneLine } from "../shared/format.ts";
import { HeldCall } from "../shared/held.tsx";
import { Badge, Failure, Icon, Note, Sentence } from "../shared/parts.tsx";
import { useReview } from "../shared/review.ts";
import { Changes } from "./changes.tsx";
import { Clients } from "./clients.tsx";
import { linkTo, threadsIn, usePage } from "./context.ts";
import { Dialog, ShortcutList, useShortcuts } from "./keyboard.tsx";
import { type ConnectionState, STOPPED } from "./session.ts";
import { Scopes } from "./sidebar.tsx";
import { Terminals } from "./terminals.tsx";
import { Timeline } from "./timeline.tsx";

const TABS = [
  { view: undefined, label: "Timeline", icon: "rewind", View: Timeline },
  { view: "changes", label: "Changes", icon: "diff", View: Changes },
  { view: "terminals", label: "Terminals", icon: "command", View: Terminals },
] as const;

const RESTARTED = "`belay ui` has been restarted, and has a new key. Open the address that it printed.";

function Waiting({ connection }: { connection: ConnectionState }) {
  const { route, live } = usePage();
  const { held = [], signIns = [], problems = [], viewOnly, home } = live;
  return (
    <div class="waiting" aria-live="polite">
      <Failure error={{ lost: STOPPED, refused: RESTARTED, live: "", connecting: "" }[connection]} />
      {viewOnly && (
        <Note>
          <Sentence text="This page was started from a Belay shell, so it only shows. To allow, undo or type, run `belay ui` in a terminal of your own." />
        </Note>
      )}
      {problems.map((problem) => (
        <Failure key={problem} error={problem} />
      ))}
      {held.map((call, index) => (
        <HeldCall
          key={call.id}
          call={{ ...call, action: call.action.replaceAll(` ${home}/`, " ~/") }}
          position={index}
        />
      ))}
      {signIns.length > 0 && route.view !== "clients" && (
        <Note tone="warn">
          {counted(signIns.length, "client")} {signIns.length === 1 ? "asks" : "ask"} to sign in.{" "}
          <a class="link" href={linkTo({ view: "clients" })}>
            Review
          </a>
        </Note>
      )}
    </div>
  );
}

export function Layout({ connection, setRevealed }: { connection: ConnectionState; setRevealed(on: boolean): void }) {
  const { route, live } = usePage();
  const { revealed, reveal, showPath } = useReview();
  const [menuOpen, setMenuOpen] = useState(false);
  const [helping, setHelping] = useState(false);
  const { project, thread } = route;
  useShortcuts();
  useEffect(() => setMenuOpen(false), [route]);

  const threads = threadsIn(route, live.projects);
  const running = threads.reduce((sum, each) => sum + each.running.length, 0);
  const isClients = route.view === "clients";
  const tab = TABS.find(({ view }) => view === route.view) ?? TABS[0];
  const heading = isClients ? "Clients" : project ? oneLine(baseName(project)) : "All projects";
  const about = thread
    ? [threads[0]?.client, thread, threads[0]?.mode].filter(Boolean).join(" · ")
    : project && showPath(project);
  const signIns = live.signIns?.length ?? 0;
  const waiting = connection === "live" ? (live.held?.length ?? 0) + signIns : 0;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) Waiting for you` : heading} · Belay`;
  }, [waiting, heading]);

  return (
    <div class={`layout ${menuOpen ? "menu-open" : ""}`}>
      {menuOpen && (
        <button
          type="button"
          class="scrim"
          aria-label="Close the menu"
          data-key="Escape"
          onClick={() => setMenuOpen(false)}
        />
      )}
      <nav class="sidebar" aria-label="Projects">
        <header>
          <img src="/icon.svg" alt="" />
          <strong>Belay</strong>
          <Badge tone={connection === "live" ? "good" : connection === "connecting" ? undefined : "bad"}>
            {connection === "live" || connection === "connecting" ? connection : "offline"}
          </Badge>
        </header>
        <Scopes />
        <footer>
          <a href={linkTo({ view: "clients" })} aria-current={isClients}>
            <Icon name="key" /> <span class="name">Clients</span>
            {signIns > 0 && <Badge tone="warn">{signIns} waiting</Badge>}
          </a>
          {reveal && (
            <button type="button" onClick={() => setRevealed(!revealed)}>
              <Icon name="eye" /> <span class="name">{revealed ? "Hide secrets" : "Show secrets"}</span>
              {revealed && <Badge tone="warn">shown</Badge>}
            </button>
          )}
          <button type="button" data-key="?" onClick={() => setHelping(true)}>
            <Icon name="input" /> <span class="name">Keyboard</span> <kbd>?</kbd>
          </button>
        </footer>
      </nav>
      <main>
        <header>
          <button
            type="button"
            class="quiet menu"
            aria-label="Projects"
            aria-expanded={menuOpen}
            onClick={() => setMenuOpen(!menuOpen)}
          >
            <Icon name="menu" />
          </button>
          <h1>
            {heading} {about && <span class="muted">{oneLine(about)}</span>}
          </h1>
          <nav class="tabs" aria-label="Views">
            {TABS.map(({ view, label, icon }, index) => (
              <a
                key={label}
                href={linkTo({ view, project, thread })}
                aria-current={!isClients && view === tab.view}
                data-key={index + 1}
              >
                <Icon name={icon} /> {label}
                {view === "terminals" && running > 0 && <Badge tone="good">{running}</Badge>}
              </a>
            ))}
          </nav>
        </header>
        <Waiting connection={connection} />
        {isClients ? <Clients /> : <tab.View key={`${project} ${thread}`} />}
      </main>
      {helping && (
        <Dialog label="Keyboard" onClose={() => setHelping(false)}>
          <ShortcutList onClose={() => setHelping(false)} />
        </Dialog>
      )}
    </div>
  );
}
