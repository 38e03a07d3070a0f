// Decides whether a call may have a language server, finds one, and starts it in the read-only sandbox.
import { readdirSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { findServer, type InstalledServer, pathFolders, type ServerSearch } from "../../code/servers/find.ts";
import { startProcess } from "../../code/servers/process.ts";
import { connectServer, type LanguageServer, ServerFailure } from "../../code/servers/server.ts";
import type { SourceTree } from "../../code/servers/sources.ts";
import { extensionOf, languageFor, type ServerLanguage } from "../../code/servers/table.ts";
import { tokenFiles } from "../../policy/own-files.ts";
import { type Permissions, withoutWriting } from "../../policy/permissions.ts";
import { hasCapability } from "../../policy/principal.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import { confiner } from "../../sandbox/launch.ts";
import { hasSandbox } from "../../sandbox/support.ts";
import { cacheDir, privateDir } from "../../store/folders.ts";
import { exportedVariables } from "../../threads/variables.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import type { Context } from "../context.ts";

export interface ServerChoice {
  installed: InstalledServer;
  language: ServerLanguage;
  search: ServerSearch;
  /** Equal for choices that one running server can serve. */
  key: string;
}

/**
 * The variables that tell toolchains where things are. A model can set the shell's, and they reach the process before
 * the sandbox is on, so no others are passed on. That also keeps the person's tokens from the project's code.
 */
const TOOLCHAIN_VARIABLE =
  /^(?:PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_ROOT|GO(?:ROOT|PATH|MODCACHE|FLAGS|OS|ARCH|WORK)|CGO_ENABLED|CARGO_HOME|RUSTUP_(?:HOME|TOOLCHAIN)|RUST_SRC_PATH|SDKROOT|DEVELOPER_DIR)$/;
const SHELL_START_MS = 3000;
const CACHE_DAYS = 14;

/** Calls share a server only if they may read the same files. */
export const audienceOf = ({ principal, permissions }: Context): string =>
  JSON.stringify([principal.name, permissions.read.only, permissions.read.hidden]);

/** Where servers are sought, given what a shell has exported. */
export function searchFrom(workspace: string, exported: Record<string, string> = {}): ServerSearch {
  const variables = Object.entries({ ...process.env, ...exported }).flatMap(([name, value]) =>
    value !== undefined && TOOLCHAIN_VARIABLE.test(name) ? [[name, value]] : [],
  );
  const env: Record<string, string> = Object.fromEntries(variables);
  // `go install` puts gopls here, and few people have it on their PATH.
  env.PATH = `${env.PATH ?? "/usr/bin:/bin"}:${join(env.GOPATH?.split(":")[0] || join(homedir(), "go"), "bin")}`;
  return { workspace, env, trustsProject: hasSandbox() };
}

/** Chat applications start Belay with a bare PATH, and only the shell's rc files fill it. */
async function startShell(context: Context): Promise<void> {
  const { prepareShell, shellsOf } = await import("../commands/shells.ts");
  const started = shellsOf(context.thread).calls.run(() => prepareShell(context, SHELL_START_MS));
  await waitAtMost(SHELL_START_MS, started).catch(() => {});
}

/** Throws a `ServerFailure` that says why there is none. */
export async function chooseServer(context: Context, file: string, languages: ServerLanguage[]): Promise<ServerChoice> {
  const { principal, permissions, thread } = context;
  const language = languageFor(file, languages);
  if (!language) throw new ServerFailure(`no language server is set up for .${extensionOf(file)} files`);
  const isLimited = !hasCapability(principal, "command") || principal.ceiling.mode.commands;
  if (isLimited || (permissions.restricted && !hasSandbox()))
    throw new ServerFailure("a language server runs the project's code, which is not allowed here");
  if (!isInside(file, thread.workspace)) throw new ServerFailure("language servers run only for the workspace");

  const find = (): [ServerSearch, InstalledServer | undefined] => {
    const search = searchFrom(thread.workspace, exportedVariables(thread));
    return [search, findServer(file, language, search)];
  };
  let [search, installed] = find();
  if (installed?.spec.command[0] !== "typescript" && exportedVariables(thread) === undefined) {
    await startShell(context);
    [search, installed] = find();
  }
  if (!search.trustsProject && (!installed || installed.spec.runsCargo))
    throw new ServerFailure("without a sandbox, only a language server that runs none of the project's code is used");
  if (!installed) throw new ServerFailure(`no language server for ${language.name} is installed: ${language.install}`);
  // Which Node runs tsserver makes no difference.
  const key = JSON.stringify([
    audienceOf(context),
    installed.argv.slice(installed.protocol === "tsserver" ? -4 : 0),
    installed.root,
    installed.venv,
  ]);
  return { installed, language, search, key };
}

/** A Rust project's cache can take gigabytes. */
function removeOldCaches(): void {
  for (const name of readdirSync(cacheDir("servers"))) {
    const folder = cacheDir("servers", name);
    const isOld = Date.now() - (statsOf(folder)?.mtimeMs ?? Infinity) > CACHE_DAYS * 86_400_000;
    if (isOld) void rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

function serverPermissions({ permissions, principal }: Context, cache: string): Permissions {
  const read = { ...permissions.read, denied: tokenFiles(principal.ceiling.secretFiles) };
  return withoutWriting({ ...permissions, read, tempDir: cache, network: false, restricted: true });
}

export function startServer(context: Context, choice: ServerChoice, tree: SourceTree): LanguageServer {
  const { installed, language, search, key } = choice;
  const { spec, root, venv } = installed;
  const argv = spec.prelude
    ? ["/bin/sh", "-c", `${spec.prelude}\nexec "$@"`, spec.name, ...installed.argv]
    : installed.argv;
  const cache = realPath(privateDir(cacheDir("servers", Bun.hash(key).toString(36))));
  utimesSync(cache, new Date(), new Date());
  removeOldCaches();
  const around = { root, cache, python: venv && join(venv, "bin/python") };
  const confined = search.trustsProject ? confiner(serverPermissions(context, cache))(argv) : { argv, env: {} };
  const env = {
    ...search.env,
    PATH: pathFolders(search).join(":"),
    VIRTUAL_ENV: venv,
    HOME: homedir(),
    LANG: process.env.LANG,
    TMPDIR: cache,
    XDG_CACHE_HOME: cache,
    ...confined.env,
    ...spec.env?.(around),
  };
  const started = startProcess(confined.argv, root, env);
  return connectServer({ installed, language, tree, process: started }, spec.settings?.(around) ?? {});
}
