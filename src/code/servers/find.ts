// Finds an installed server for a file: first in the project, then on the shell's PATH. Nothing is run or downloaded.
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { selfArgv } from "../../runtime/self.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { namesIn, readPlainText, statsOf } from "../../workspace/plain-file.ts";
import type { ServerLanguage, ServerSpec } from "./table.ts";

export interface InstalledServer {
  spec: ServerSpec;
  /** As replies name it. */
  name: string;
  argv: string[];
  protocol: "lsp" | "tsserver";
  root: string;
  /** The project's virtual environment. */
  venv?: string;
}

export interface ServerSearch {
  workspace: string;
  /** The shell's variables. */
  env: Record<string, string>;
  /** Whether programs inside the workspace may be run. */
  trustsProject: boolean;
}

type ServerProgram = Pick<InstalledServer, "name" | "argv" | "protocol">;

/** `folder` first, and `/` last. */
function foldersUp(folder: string): string[] {
  return folder === "/" ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

/** A program in a shared folder above the workspace, such as /tmp/node_modules, may be anyone's. */
const isOwnFolder = (path: string): boolean => [0, process.getuid?.()].includes(statsOf(path)?.uid ?? -1);

const mayRun = (path: string, { workspace, trustsProject }: ServerSearch): boolean =>
  trustsProject || !(isInside(path, workspace) || isInside(realPath(path), workspace));

export function pathFolders(search: ServerSearch): string[] {
  return (search.env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && mayRun(folder, search));
}

/** Belay's own runtime stands in for Node where there is none. */
function nodeArgv(script: string, search: ServerSearch): string[] {
  const node = Bun.which("node", { PATH: pathFolders(search).join(":") });
  return node ? [node, script] : [...selfArgv(), "script", script];
}

function versionOf(packageFolder: string): string | undefined {
  const text = readPlainText(join(packageFolder, "package.json"), 1 << 20) ?? "";
  return /"name":\s*"typescript"/.test(text) ? /"version":\s*"([\w.-]+)"/.exec(text)?.[1] : undefined;
}

/** Up to version 6 the package has tsserver. From 7 on, a package for each platform has a compiler that speaks LSP. */
function typescriptIn(folder: string, search: ServerSearch): ServerProgram | undefined {
  const version = versionOf(folder);
  if (!version || !mayRun(folder, search)) return undefined;
  const [name, script] = [`typescript ${version}`, join(folder, "lib/tsserver.js")];
  if (statsOf(script)) {
    const flags = ["--disableAutomaticTypingAcquisition", "--suppressDiagnosticEvents", "--canUseWatchEvents"];
    return { name, argv: [...nodeArgv(script, search), ...flags], protocol: "tsserver" };
  }
  const compiler = foldersUp(realPath(folder))
    .map((above) => join(above, `node_modules/@typescript/typescript-${process.platform}-${process.arch}/lib/tsc`))
    .find((path) => statsOf(path) && isOwnFolder(path));
  return compiler ? { name, argv: [compiler, "--lsp", "--stdio"], protocol: "lsp" } : undefined;
}

/** rustup puts a stand-in for rust-analyzer on the PATH whether or not the component is installed. */
function isEmptyProxy(path: string, { env }: ServerSearch): boolean {
  if (statsOf(path)?.ino !== statsOf(join(dirname(path), "rustup"))?.ino) return false;
  const toolchains = join(env.RUSTUP_HOME ?? join(homedir(), ".rustup"), "toolchains");
  return !namesIn(toolchains).some((name) => statsOf(join(toolchains, name, "bin", basename(path))));
}

function programIn(bin: string, spec: ServerSpec, search: ServerSearch): ServerProgram | undefined {
  const [program = "", ...args] = spec.command;
  if (program === "typescript") {
    const linked = dirname(dirname(realPath(join(bin, "tsc"))));
    return typescriptIn(bin.endsWith("/node_modules/.bin") ? join(bin, "../typescript") : linked, search);
  }
  const path = isAbsolute(program) ? Bun.which(program) : Bun.which(program, { PATH: bin, cwd: "/" });
  if (!path || !mayRun(path, search) || isEmptyProxy(path, search)) return undefined;
  const isScript = /^#!\/usr\/bin\/env node\s/.test(readPlainText(path, 64) ?? "");
  return {
    name: spec.name,
    argv: [...(isScript ? nodeArgv(realPath(path), search) : [path]), ...args],
    protocol: "lsp",
  };
}

export function findServer(file: string, language: ServerLanguage, search: ServerSearch): InstalledServer | undefined {
  const { workspace, env } = search;
  const above = foldersUp(dirname(file));
  const inProject = above.filter((folder) => isInside(folder, workspace));
  const venvs = [
    ...inProject.flatMap((folder) => [join(folder, ".venv"), join(folder, "venv")]),
    env.VIRTUAL_ENV ?? "",
  ];
  const venv = venvs.find((folder) => folder && statsOf(join(folder, "pyvenv.cfg")) && mayRun(folder, search));
  const packages = above.map((folder) => join(folder, "node_modules")).filter(isOwnFolder);
  const bins = [...packages.map((folder) => join(folder, ".bin")), ...(venv ? [join(venv, "bin")] : [])];
  const root = inProject.findLast((folder) => language.rootMarkers?.some((name) => statsOf(join(folder, name))));
  for (const bin of [...bins, ...pathFolders(search)]) {
    for (const spec of language.servers) {
      const program = programIn(bin, spec, search);
      if (program) return { ...program, spec, root: root ?? workspace, venv };
    }
  }
  return undefined;
}
