// Clients that sign in with OAuth: those that wait to be let in, and those that have been.
import { useState } from "preact/hooks";
import type { GrantSummary, SignInSummary } from "../../../app/sign-ins.ts";
import { counted, oneLine } from "../shared/format.ts";
import { useSettled } from "../shared/held.tsx";
import { Badge, Elapsed, Empty, Failure, Icon, Pending } from "../shared/parts.tsx";
import { useAction, useReview } from "../shared/review.ts";
import { usePage } from "./context.ts";

const MODES = {
  "": "All that the server allows",
  code_writer: "Only the workspace (code_writer)",
  architect: "Read only (architect)",
};

const Redirect = ({ uri }: { uri: string }) => (
  <>
    <strong>{oneLine(URL.parse(uri)?.host ?? "")}</strong> <span class="muted">{oneLine(uri)}</span>
  </>
);

/** Anyone can start a sign-in under any name, so the owner must say that the id is the one on their own sign-in page. */
export function SignIn({ signIn, position }: { signIn: SignInSummary; position: number }) {
  const { id, clientName, redirectUri, resource, startedAt } = signIn;
  const { call, tell } = usePage();
  const { canAct } = useReview();
  const { busy, error, run } = useAction();
  const [mode, setMode] = useState("");
  const [compared, setCompared] = useState(false);
  const disabled = !useSettled(position) || busy;
  const allow = () =>
    call("allowSignIn", { id, mode: mode || undefined }).then(() =>
      tell("Allowed. Its sign-in page goes on by itself."),
    );
  const deny = () => call("denySignIn", { id }).then(() => tell("Denied."));
  return (
    <section class="question" aria-label="Sign-in" tabIndex={-1}>
      <header>
        <Icon name="key" />
        <h2>Let this client use your machine?</h2>
        <span class="muted">
          <Elapsed since={startedAt} /> ago
        </span>
      </header>
      <dl>
        <dt>Calls itself</dt>
        <dd>{oneLine(clientName)}</dd>
        <dt>Redirects to</dt>
        <dd>
          <Redirect uri={redirectUri} />
        </dd>
        <dt>Signs in at</dt>
        <dd>{oneLine(resource)}</dd>
        <dt>Id</dt>
        <dd>
          <code class="id">{id}</code>
        </dd>
      </dl>
      {canAct && (
        <footer>
          <label>
            <input type="checkbox" checked={compared} onChange={() => setCompared(!compared)} />I started this sign-in,
            and my browser shows the same id
          </label>
          <div class="buttons">
            <select
              aria-label="What it may do"
              value={mode}
              onChange={({ currentTarget }) => setMode(currentTarget.value)}
            >
              {Object.entries(MODES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
            <button type="button" disabled={disabled} onClick={() => run(deny)}>
              Deny
            </button>
            <button type="button" class="primary" disabled={disabled || !compared} onClick={() => run(allow)}>
              Allow
            </button>
          </div>
        </footer>
      )}
      <Failure error={error} />
    </section>
  );
}

function Grant({ grant: { id, clientName, redirectUri, mode, createdAt, usedAt } }: { grant: GrantSummary }) {
  const { call, tell } = usePage();
  const { canAct } = useReview();
  const { busy, error, run } = useAction();
  const [asking, setAsking] = useState(false);
  async function revoke(): Promise<void> {
    const { liveThreads } = await call("revokeGrant", { id });
    const left = `The shells of ${counted(liveThreads.length, "thread")} could not be ended: ${liveThreads.join(", ")}. Try \`belay kill\`.`;
    tell(`Revoked. ${liveThreads.length ? left : ""}`);
  }
  return (
    <li class="grant">
      <div class="heading">
        <h2>
          {oneLine(clientName)} <Badge>{mode ? `${mode} at most` : "all that the server allows"}</Badge>
        </h2>
        <p>
          <Redirect uri={redirectUri} />
        </p>
        <p class="muted">
          {id} · allowed <Elapsed since={createdAt} /> ago · last used <Elapsed since={usedAt} /> ago
        </p>
        {asking && <p class="danger">Revoking signs it out at once, and ends its shells and what they run.</p>}
        <Failure error={error} />
      </div>
      {canAct && (
        <div class="buttons">
          {asking && (
            <button type="button" class="danger" disabled={busy} onClick={() => run(revoke)}>
              Revoke now
            </button>
          )}
          <button type="button" onClick={() => setAsking(!asking)}>
            {asking ? "Keep" : "Revoke…"}
          </button>
        </div>
      )}
    </li>
  );
}

export function Clients() {
  const { grants, signIns = [] } = usePage().live;
  if (!grants) return <Pending />;
  if (!grants.length && !signIns.length) {
    return (
      <Empty icon="key" title="No client has signed in">
        A cloud client such as ChatGPT or claude.ai signs in through <code>belay serve --http --oauth</code>. You let it
        in here, and can revoke that at any time.
      </Empty>
    );
  }
  return (
    <div class="clients scrolls">
      {signIns.map((signIn, index) => (
        <SignIn key={signIn.id} signIn={signIn} position={index} />
      ))}
      <ul aria-label="Clients that are let in">
        {grants.map((grant) => (
          <Grant key={grant.id} grant={grant} />
        ))}
      </ul>
    </div>
  );
}
