// Checks the OAuth set-up from what the server has recorded, so that Belay need not open a connection.
import { allGrants } from "../../grants/grants.ts";
import { waitingSignIns } from "../../grants/sign-ins.ts";
import { lastServer, type OAuthServerRecord, oauthStore } from "../../grants/store.ts";
import { isLoopback } from "../../runtime/loopback.ts";
import { commandLines, isRunning } from "../../runtime/processes.ts";
import { checkIntegrity } from "../../store/database.ts";
import { brief } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { type Finding, fine, problem, warning } from "./finding.ts";

/** After a reboot, another program may have the recorded id. A command line that cannot be read counts as the server's. */
const isServing = (pid: number): boolean =>
  isRunning(pid) && commandLines(pid).every(([, line]) => !line || /\bserve\b|belay/i.test(line));

function checkServer({ publicUrl, bind, pid, reached }: OAuthServerRecord, signedIn: number): Finding {
  const url = `${publicUrl}/mcp`;
  const clients = `${counted(signedIn, "client")} signed in`;
  if (!isServing(pid)) {
    const start = `Start it with belay serve --http --oauth --public-url ${publicUrl} and your other flags.`;
    return signedIn ? warning(`No server runs for ${url}, which has ${clients}`, start) : fine("Not in use");
  }
  if (reached || signedIn) {
    const local = isLoopback(new URL(publicUrl).hostname) ? ", to this machine only" : "";
    return fine(`Serving ${url}${local}, with ${clients}`);
  }
  return warning(
    `No client has reached ${url} since the server started`,
    `Point the tunnel at http://${bind}. ${publicUrl}/.well-known/oauth-authorization-server should then open in a browser.`,
  );
}

/** Says nothing to someone who has never used OAuth. */
export function checkOAuth(): Finding[] {
  if (!oauthStore.exists()) return [];
  const fault = checkIntegrity(oauthStore.path());
  if (fault) {
    const cure = "Stop the server, and move its folder away. Clients must then be added again.";
    return [problem(`${oauthStore.path()} is damaged or cannot be read: ${brief(fault)}`, cure)];
  }
  const server = lastServer();
  if (!server) return [];
  const grants = allGrants();
  const elsewhere = grants.filter(({ resource }) => resource !== `${server.publicUrl}/mcp`);
  const waiting = waitingSignIns().length;
  return [
    checkServer(server, grants.length - elsewhere.length),
    ...elsewhere.map(({ id, clientName, resource }) =>
      warning(
        `${JSON.stringify(clientName)} signed in at ${resource}, and its tokens work only there`,
        `If that address is gone, add the new one to the client, and run belay clients --revoke ${id}.`,
      ),
    ),
    ...(waiting ? [warning(`${counted(waiting, "sign-in")} waiting`, "belay approve lists what waits.")] : []),
  ];
}
