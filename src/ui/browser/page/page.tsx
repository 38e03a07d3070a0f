// The owner's page: its start, and the state that its views share.
import "@xterm/xterm/css/xterm.css";
import "../shared/base.css";
import "../shared/review.css";
import "./layout.css";
import "./views.css";
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ReviewArgument } from "../../../app/review/data.ts";
import type { LiveState } from "../../protocol.ts";
import { baseName, relativeTo } from "../shared/format.ts";
import { answeredText } from "../shared/held.tsx";
import { Empty, Sentence } from "../shared/parts.tsx";
import { ReviewContext, type ReviewHost, type UndoTarget } from "../shared/review.ts";
import { UndoPanel } from "../shared/undo.tsx";
import { colour } from "./colours.ts";
import { PageContext, type PageHost, useRoute } from "./context.ts";
import { Dialog } from "./keyboard.tsx";
import { Layout } from "./layout.tsx";
import { askServer, takeKey, useLiveState } from "./session.ts";

const TOAST_MS = 8000;

/** A path in the chosen project is relative to it, and one in another project starts with that project's name. */
function shortPath(
  path: string,
  project: string | undefined,
  { projects = [], home = "" }: Partial<LiveState>,
): string {
  const inChosen = relativeTo(project ?? "", path);
  if (inChosen) return inChosen;
  const around = project ? undefined : projects.find(({ workspace }) => relativeTo(workspace, path))?.workspace;
  if (around) return `${projects.length > 1 ? `${baseName(around)}/` : ""}${relativeTo(around, path)}`;
  return relativeTo(home, path) ? `~/${relativeTo(home, path)}` : path;
}

const Locked = () => (
  <Empty icon="key" title="This page needs its key">
    Open the whole address that <code>belay ui</code> printed, or run <code>belay ui</code> again. The key is never
    stored, so a new tab or a bookmark does not have it.
  </Empty>
);

function Page({ pageKey: key }: { pageKey: string }) {
  const route = useRoute();
  const { live, connection } = useLiveState(key);
  const [revealed, setRevealed] = useState(false);
  const [undoing, setUndoing] = useState<UndoTarget>();
  const [toast, setToast] = useState<{ text: string }>();
  useEffect(() => {
    const timer = setTimeout(setToast, TOAST_MS, undefined);
    return () => clearTimeout(timer);
  }, [toast]);

  const tell = (text: string): void => setToast({ text });
  const call: PageHost["call"] = async (name, argument) => {
    const answer = await askServer(key, name, argument, revealed);
    if (name === "answer") tell(answeredText(argument as ReviewArgument<"answer">));
    return answer;
  };
  const review: ReviewHost = {
    ask: call,
    // Each connection has its own code, so whatever failed while the page was cut off is asked for again.
    version: `${live.reloadCode} ${live.version}`,
    canAct: live.viewOnly === false,
    revealed,
    colour,
    reveal: live.viewOnly === false ? () => setRevealed(true) : undefined,
    showPath: (path) => shortPath(path, route.project, live),
    previewUndo: setUndoing,
  };
  if (connection === "refused" && !live.reloadCode) return <Locked />;
  return (
    <PageContext value={{ key, route, live, call, tell }}>
      <ReviewContext value={review}>
        <Layout connection={connection} setRevealed={setRevealed} />
        {undoing && (
          <Dialog label="Undo" onClose={() => setUndoing(undefined)}>
            <UndoPanel key={JSON.stringify(undoing)} target={undoing} onClose={() => setUndoing(undefined)} />
          </Dialog>
        )}
        <div class="toast" role="status">
          {toast && <Sentence text={toast.text} />}
        </div>
      </ReviewContext>
    </PageContext>
  );
}

async function start(): Promise<void> {
  const key = await takeKey();
  render(key ? <Page key={key} pageKey={key} /> : <Locked />, document.body);
}

// A new address that is pasted into this tab differs only in its fragment, so the browser does not load the page again.
addEventListener("hashchange", () => /^#(key|code)=/.test(location.hash) && start());
void start();
