// Checks what Belay has stored: its databases, files that it has set aside as damaged, and its own uncaught errors.
import { existsSync, readdirSync } from "node:fs";
import { checkIntegrity } from "../../store/database.ts";
import { errorLogFiles, loggedErrors } from "../../store/error-log.ts";
import { stateDir } from "../../store/folders.ts";
import { brief } from "../../text/strings.ts";
import { type Finding, fine, problem, warning } from "./finding.ts";

const RECENT_DAYS = 7;

export function checkDatabases(): Finding[] {
  const names = existsSync(stateDir()) ? readdirSync(stateDir()).sort() : [];
  const paths = (pattern: RegExp): string[] => names.filter((name) => pattern.test(name)).map((name) => stateDir(name));
  const databases = paths(/\.db$/);
  const damaged = databases.flatMap((path) => {
    const fault = checkIntegrity(path);
    const cure =
      "Quit your chat clients, and move it away with any -wal and -shm file beside it. Belay starts a new one.";
    return fault ? problem(`${path} is damaged or cannot be read: ${brief(fault)}`, cure) : [];
  });
  const setAside = paths(/\.damaged-\d+$/).map((path) =>
    warning(
      `${path} was found damaged and set aside, so Belay went on without what it held`,
      "Delete it, or first get its rows with the .recover command of sqlite3.",
    ),
  );
  return [...(damaged.length ? damaged : [fine(`${databases.length} checked, none damaged`)]), ...setAside];
}

export function checkErrors(): Finding[] {
  const since = Date.now() - RECENT_DAYS * 86_400_000;
  const recent = loggedErrors().filter(({ time }) => Date.parse(time) > since);
  const last = recent.at(-1);
  if (!last) return [fine(`No internal error in the last ${RECENT_DAYS} days`)];
  const summary = brief(last.text.split("\n")[0] ?? "", 200);
  return [
    warning(
      `${recent.length} internal error(s) in the last ${RECENT_DAYS} days. The last, in the ${last.source} at ${last.time}: ${summary}`,
      `Please report it, with ${errorLogFiles().filter(existsSync).join(" and ")}. Read that first, since it may name your files.`,
    ),
  ];
}
