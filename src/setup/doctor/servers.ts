// Which language servers the project in the current folder would get, and what to install for its other languages.
import { homedir } from "node:os";
import { join } from "node:path";
import { searchFrom } from "../../app/types/launch.ts";
import { findServer } from "../../code/servers/find.ts";
import { configPath, languageFor, type ServerLanguage, serverConfig } from "../../code/servers/table.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { walk } from "../../workspace/walk.ts";
import { type Finding, fine, warning } from "./finding.ts";

const MAX_ENTRIES = 20_000;

export async function checkServers(): Promise<Finding[]> {
  let languages: ServerLanguage[];
  try {
    ({ languages } = serverConfig());
  } catch (error) {
    return [warning(messageOf(error), `Mend or remove ${configPath()}.`)];
  }
  const workspace = realPath(process.cwd());
  if (isInside(realPath(homedir()), workspace))
    return [fine("Run belay doctor in a project to see its language servers")];
  const { files } = await walk(workspace, { maxEntries: MAX_ENTRIES, skipDependencies: true });
  const search = searchFrom(workspace);
  const findings = [...Map.groupBy(files, (file) => languageFor(file, languages))].flatMap(([language, own]) => {
    if (!language) return [];
    const found = own
      .values()
      .map((file) => findServer(join(workspace, file), language, search))
      .take(50)
      .find(Boolean);
    if (found) return fine(`${language.name}: ${found.name}`);
    const cause = `${language.name}: no language server, so CodeMap matches by name and cannot rename`;
    return warning(cause, `To follow types: ${language.install}`);
  });
  return findings.length ? findings : [fine("No file in this folder needs a language server")];
}
