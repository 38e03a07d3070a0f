// `--screen`: a GNU screen session that runs `belay attach`, under the name that wcgw's VS Code extension looks for.
import { basename } from "node:path";
import { selfArgv } from "../../runtime/self.ts";

function sessionName(workspace: string, now: Date): string {
  const two = (value: number): string => String(value).padStart(2, "0");
  const time = `${two(now.getDate())}-${two(now.getHours())}h${two(now.getMinutes())}m${two(now.getSeconds())}s`;
  const hash = Bun.MD5.hash(workspace, "hex").slice(0, 3);
  // Screen names its socket after the session, and the extension reads the name as one word.
  const folder = basename(workspace).replace(/[^\w.-]/g, "_");
  return `wcgw.${time}.${hash}.${folder.slice(0, 40)}`;
}

/** The session ends with the guardian. False if screen is not installed. */
export function offerScreen(threadId: string, workspace: string, env: Record<string, string>): boolean {
  const screen = Bun.which("screen");
  if (!screen) return false;
  const argv = [
    screen,
    "-U",
    "-dmS",
    sessionName(workspace, new Date()),
    ...selfArgv(),
    "attach",
    "--passive",
    threadId,
  ];
  Bun.spawn(argv, { cwd: "/", env, detached: true, stdio: ["ignore", "ignore", "ignore"] }).unref();
  return true;
}
