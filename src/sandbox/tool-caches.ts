// Where package managers and compilers keep what they download and build. Their programs and settings lie elsewhere.
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { MAC } from "../runtime/platform.ts";
import { cacheHome, configHome, dataHome } from "../store/folders.ts";

function variable(name: string): string | undefined {
  const value = process.env[name];
  return value && isAbsolute(value) ? value : undefined;
}

function cachesByProgram(): Record<string, (string | undefined)[]> {
  const home = (path: string): string => join(homedir(), path);
  const cargo = variable("CARGO_HOME") ?? home(".cargo");
  const pnpm = MAC ? home("Library/pnpm") : join(dataHome(), "pnpm");
  return {
    sh: [cacheHome(), MAC ? home("Library/Caches") : undefined],
    npm: [variable("npm_config_cache") ?? variable("NPM_CONFIG_CACHE") ?? home(".npm")],
    pnpm: [join(variable("PNPM_HOME") ?? pnpm, "store")],
    yarn: [home(".yarn/berry"), variable("YARN_CACHE_FOLDER")],
    bun: [variable("BUN_INSTALL_CACHE_DIR") ?? home(".bun/install/cache")],
    pip: [variable("PIP_CACHE_DIR")],
    uv: [variable("UV_CACHE_DIR")],
    cargo: [join(cargo, "registry"), join(cargo, "git")],
    go: [join(variable("GOPATH")?.split(":")[0] ?? home("go"), "pkg"), variable("GOMODCACHE"), variable("GOCACHE")],
    mvn: [home(".m2/repository"), home(".m2/wrapper")],
    gradle: ["caches", "wrapper", "daemon", "native", ".tmp"].map((name) => home(`.gradle/${name}`)),
    dotnet: [home(".nuget/packages")],
    bundle: [home(".bundle/cache")],
    mix: [home(".hex/packages")],
  };
}

function make(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return true;
  } catch {
    return false;
  }
}

/** A sandboxed program could not make its own cache, so a missing one is made here if the program is installed. */
export function toolCaches(): string[] {
  return Object.entries(cachesByProgram()).flatMap(([program, folders]) =>
    folders.filter((folder) => folder !== undefined).filter((f) => existsSync(f) || (Bun.which(program) && make(f))),
  );
}

/** The folders in the home folder that these programs make on their first run, and at once rename files in. */
const FIRST_RUN_FOLDERS: Record<string, string[]> = {
  npm: [".npm"],
  pip: [".local/bin", ".local/lib"],
  pip3: [".local/bin", ".local/lib"],
  pipx: [".local/bin", ".local/pipx"],
  npx: [".npm"],
  yarn: [".yarn"],
  bun: [".bun"],
  bunx: [".bun"],
  cargo: [".cargo"],
  rustup: [".rustup", ".cargo"],
  go: ["go/pkg", "go/bin"],
  mvn: [".m2"],
  gradle: [".gradle"],
  gradlew: [".gradle"],
  dotnet: [".dotnet", ".nuget"],
  bundle: [".bundle"],
  gem: [".gem"],
  mix: [".mix", ".hex"],
  gpg: [".gnupg"],
  docker: [".docker"],
  chromium: [".pki"],
};

const FIRST_RUN = new RegExp(
  String.raw`(?:^|[;&|(\n])[ \t]*(?:\w+=\S* +){0,9}(?:\./)?(${Object.keys(FIRST_RUN_FOLDERS).join("|")})(?= |$)`,
  "g",
);

/** The safety net can open only a folder that exists. So the usual ones are made, and those of the programs in `script`. */
export function makeProgramFolders(script: string): void {
  const own = [...script.matchAll(FIRST_RUN)].flatMap(([, program = ""]) => FIRST_RUN_FOLDERS[program] ?? []);
  const folders = script ? own.map((name) => join(homedir(), name)) : [cacheHome(), configHome(), dataHome()];
  for (const folder of folders) if (!existsSync(folder)) make(folder);
}
