// Where the person is in the page, and what its views share. The place is kept in the fragment, so Back and a reload work.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { ProjectSummary, ReviewScope, ThreadSummary } from "../../../app/review/data.ts";
import type { LiveState, PageCalls } from "../../protocol.ts";

export interface Route {
  /** The timeline, if it names no other. */
  view?: string;
  project?: string;
  thread?: string;
  entry?: string;
  /** `<thread>` for its main shell, or `<thread>/<background id>`. */
  terminal?: string;
}

const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export interface PageHost {
  key: string;
  route: Route;
  live: Partial<LiveState>;
  call<Name extends keyof PageCalls>(name: Name, argument: PageCalls[Name][0]): Promise<PageCalls[Name][1]>;
  /** Shows a sentence for a few seconds. */
  tell(text: string): void;
}

export const PageContext = createContext(undefined as unknown as PageHost);

export const usePage = (): PageHost => useContext(PageContext);

export const scopeOf = ({ project, thread }: Route): ReviewScope =>
  thread ? { threadId: thread } : { folder: project };

export type PlacedThread = ThreadSummary & Pick<ProjectSummary, "workspace">;

export function threadsIn({ project, thread }: Route, projects: ProjectSummary[] = []): PlacedThread[] {
  return projects
    .flatMap(({ workspace, threads }) => threads.map((each) => ({ ...each, workspace })))
    .filter(({ id, workspace }) => (thread ? id === thread : !project || workspace === project));
}

export const terminalName = (threadId: string, backgroundId?: string): string =>
  backgroundId ? `${threadId}/${backgroundId}` : threadId;
