// The projects and their threads.
import { useState } from "preact/hooks";
import type { ProjectSummary, ThreadSummary } from "../../../app/review/data.ts";
import { baseName, counted, oneLine } from "../shared/format.ts";
import { Badge, Elapsed, Icon, More } from "../shared/parts.tsx";
import { linkTo, type Route, usePage } from "./context.ts";

const FIRST_THREADS = 4;
const FIRST_PROJECTS = 12;

/** Keeps the view, and changes what it is about. */
function useScopeLink(scope: Pick<Route, "project" | "thread">) {
  const { view, project, thread } = usePage().route;
  const isScoped = view !== "clients";
  const isCurrent = isScoped && project === scope.project && thread === scope.thread;
  return { href: linkTo({ view: isScoped ? view : undefined, ...scope }), "aria-current": isCurrent };
}

function ThreadLink({ thread, workspace }: { thread: ThreadSummary; workspace: string }) {
  const { id, client, mode, live, running, held, usedAt } = thread;
  const state = running.length ? "busy" : live ? "idle" : "ended";
  const meaning = { busy: "Running a command", idle: "Its shell is idle", ended: "It has no live shell" }[state];
  return (
    <a class="thread" {...useScopeLink({ project: workspace, thread: id })}>
      <span class={`dot ${state}`} role="img" aria-label={meaning} title={meaning} />
      <span class="name">{oneLine(client ?? "Chat")}</span>
      {held > 0 ? (
        <Badge tone="warn">{held} held</Badge>
      ) : (
        <span class="muted age">
          <Elapsed since={usedAt} />
        </span>
      )}
      <span class="muted below">
        {id} · {mode}
      </span>
      {running.slice(0, 3).map((command) => (
        <code key={command.id} class="below">
          {oneLine(command.text.slice(0, 80))}
        </code>
      ))}
    </a>
  );
}

function Project({ project: { workspace, threads } }: { project: ProjectSummary }) {
  const { route } = usePage();
  const [shown, setShown] = useState(FIRST_THREADS);
  const listed = threads.filter(
    ({ id, running, held }, index) => index < shown || running.length || held || id === route.thread,
  );
  return (
    <li>
      <a title={oneLine(workspace)} {...useScopeLink({ project: workspace })}>
        <Icon name="folder" />
        <strong class="name">{oneLine(baseName(workspace))}</strong>
      </a>
      {listed.map((thread) => (
        <ThreadLink key={thread.id} thread={thread} workspace={workspace} />
      ))}
      {threads.length > listed.length && (
        <More onMore={() => setShown(shown + 20)}>{counted(threads.length - listed.length, "older thread")}</More>
      )}
    </li>
  );
}

export function Scopes() {
  const { projects = [] } = usePage().live;
  const [shown, setShown] = useState(FIRST_PROJECTS);
  return (
    <ul class="scopes">
      <li>
        <a {...useScopeLink({})}>
          <Icon name="layers" />
          <strong class="name">All projects</strong>
        </a>
      </li>
      {projects.slice(0, shown).map((project) => (
        <Project key={project.workspace} project={project} />
      ))}
      {projects.length > shown && (
        <li>
          <More onMore={() => setShown(shown + 50)}>{counted(projects.length - shown, "older project")}</More>
        </li>
      )}
    </ul>
  );
}
