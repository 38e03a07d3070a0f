// What developers' tools change outside the folder that they run in: their settings, keys, databases and new projects.
// A rule that returns no `OTHER_FILES` leaves out the tool's own caches and logs, which it keeps in hidden folders.
import { basename } from "node:path";
import {
  atHome,
  each,
  modify,
  OTHER_FILES,
  overwrite,
  type PathChange,
  type ProgramRule,
  type ProgramScope,
  type ProgramTable,
  populate,
  rewrite,
} from "./changes.ts";
import { ANYTHING } from "./expand.ts";
import type { ParsedArguments } from "./options.ts";

/** Gives the changes of one subcommand, from the operands after its name. */
type Subcommand = (rest: string[], scope: ProgramScope, parsed: ParsedArguments) => PathChange[];

/** A tool with subcommands. Each key is a pattern for the first operands. Any other subcommand may change anything. */
function tool(valued: string, subcommands: Record<string, Subcommand>, folderOptions = ""): ProgramRule {
  const patterns = Object.entries(subcommands).map(
    ([key, changes]) => [new RegExp(`^(?:${key})(?= |$)`), changes] as const,
  );
  return {
    valued,
    enters: folderOptions,
    trustsArguments: true,
    changes(parsed, scope) {
      const line = parsed.operands.join(" ");
      for (const [pattern, changes] of patterns) {
        const name = pattern.exec(line)?.[0];
        if (name !== undefined) return changes(parsed.operands.slice(name.split(" ").length), scope, parsed);
      }
      // A folder that exists may be as large as ~/.local. If it is a project, it is covered because the tool enters it.
      const missing = parsed.values(folderOptions).filter((folder) => !scope.exists(folder));
      return [...missing.map((folder) => populate(folder, scope)), OTHER_FILES];
    },
  };
}

/** The subcommand keeps a setting in this file of the home folder, unless the variable names another. */
const setting =
  (name: string, variable = ""): Subcommand =>
  (_, scope) => [rewrite(scope.variable(variable) || atHome(scope, name))];
/** The subcommand makes a project in the folder that its operand at `index` names. */
const project =
  (index = 0): Subcommand =>
  (rest, scope) =>
    rest[index] ? [{ ...populate(rest[index], scope), acceptsFolder: false }] : [OTHER_FILES];
const projectHere: Subcommand = ([folder = "."], scope) => [populate(folder, scope)];
const nothing: Subcommand = () => [];

/** npm writes its settings in place. */
const npmrc: Subcommand = (_, scope, parsed) => {
  if (parsed.has("-g --global") || /global|project/.test(parsed.value("-L --location") ?? "")) return [OTHER_FILES];
  const named =
    parsed.value("--userconfig") ?? scope.variable("NPM_CONFIG_USERCONFIG") ?? scope.variable("npm_config_userconfig");
  const file = named ?? atHome(scope, ".npmrc");
  // Deleting the last setting removes the file.
  return [parsed.operands.includes("set") ? modify(file) : rewrite(file)];
};

const SCAFFOLD_OPTIONS = "--template -t --example -e --name --import-alias --package-manager";
const NPM_OPTIONS = `${SCAFFOLD_OPTIONS} -w --workspace --registry --userconfig -L --location --filter -F --tag --cache`;
const NPM_SETTINGS = "(?:config|c) (?:set|delete|rm|del|fix)|set|login|logout|adduser";
const scaffolder: ProgramRule = {
  valued: SCAFFOLD_OPTIONS,
  changes: (parsed, scope) => project()(parsed.operands, scope, parsed),
};

const virtualEnvironment: ProgramRule = {
  valued: "--prompt -p --python",
  changes: (parsed, scope) =>
    parsed.operands.map((folder) => populate(folder, scope, parsed.has("--clear") ? "remove" : "modify")),
};

const sqlite: ProgramRule = {
  valued: "-cmd -init -separator -newline -nullvalue",
  trustsArguments: true,
  normalize: (args) => args.map((arg) => (/^-(?!cmd|init|separator|newline|nullvalue)\w/.test(arg) ? `-${arg}` : arg)),
  changes({ operands: [database = ":memory:", ...statements], has }) {
    // Dot commands and these statements can write other files. Without statements, they come on its input.
    const other =
      statements.length === 0 ||
      has("-cmd -init") ||
      statements.some((sql) =>
        /^\s*\.(?!tables|schema|dump|mode|headers|indexes)|\0|attach|vacuum\s+into|writefile|load_extension/im.test(
          sql,
        ),
      );
    const onlyQueries =
      !other && statements.every((sql) => sql.split(/;|\n(?=\.)/).every((part) => /^\s*(select\b|\.|$)/i.test(part)));
    const file = database.replace(/^file:([^?]*).*/, "$1");
    const untouched = onlyQueries || has("--readonly") || /^(:memory:)?$/.test(file);
    const files = untouched ? [] : ["", "-journal", "-wal", "-shm"].map((suffix) => rewrite(file + suffix));
    return other ? [...files, OTHER_FILES] : files;
  },
};

const sshKeygen: ProgramRule = {
  valued: "-f -t -b -C -N -P -R -F -a -m -E -I -s -n -V -O -Y -z -Z",
  harmless: "-l -y -F -e -i -B -L",
  opaque: "-s -Y -A -k -K -M",
  trustsArguments: true,
  changes(parsed, scope) {
    if (parsed.has("-R -H")) {
      const hosts = parsed.value("-f") ?? atHome(scope, ".ssh/known_hosts");
      return [rewrite(hosts, false), rewrite(`${hosts}.old`, false)];
    }
    const key = parsed.value("-f") ?? atHome(scope, `.ssh/id_${parsed.value("-t")?.replace("-", "_") ?? ANYTHING}`);
    return [overwrite(key), overwrite(`${key}.pub`)];
  },
};

/** A program that only has options for its output files, but may do anything else too. */
const writes = (outputs: string): ProgramRule => ({ outputs, changes: () => [OTHER_FILES] });
/** A program that works in the folder that one of these options names. */
const worksIn = (options: string): ProgramRule => tool("", {}, options);

export const DEVELOPER_TOOLS: ProgramTable = {
  npm: tool(
    NPM_OPTIONS,
    { [NPM_SETTINGS]: npmrc, "(?:config|c) (?:get|list|ls)|get": nothing, "create|init": project(1) },
    "--prefix",
  ),
  pnpm: tool(
    NPM_OPTIONS,
    { [NPM_SETTINGS]: (_, scope) => [rewrite(atHome(scope, ".npmrc"))], create: project(1) },
    "-C --dir",
  ),
  yarn: tool(
    NPM_OPTIONS,
    {
      "config (?:set|delete|unset)|login|logout": (_, scope, parsed) => [
        rewrite(atHome(scope, parsed.has("-H --home") ? ".yarnrc.yml" : ".yarnrc")),
      ],
      create: project(1),
    },
    "--cwd",
  ),
  bun: tool(NPM_OPTIONS, { create: project(1), init: projectHere }, "--cwd"),
  deno: tool("", { init: projectHere }),
  ...each("create-react-app create-next-app create-vite create-vue create-astro create-expo-app", scaffolder),
  degit: tool("", { "\\S+": projectHere }),
  cargo: tool(
    "--name --vcs --edition --registry --manifest-path",
    { new: project(), init: projectHere },
    "--target-dir --root",
  ),
  go: worksIn("-C"),
  ...each("venv virtualenv", virtualEnvironment),
  uv: tool(
    "-p --python --name",
    { init: projectHere, venv: ([folder = ".venv"], scope) => [populate(folder, scope)] },
    "--directory --project",
  ),
  ...each("pip pip3", tool("-r -i --index-url -f --find-links", {}, "-t --target --prefix --root -d --dest")),
  ...each(
    "poetry hatch rails ng nest mix stack hugo jekyll",
    tool("--name -d --database", { "new site": project(), "new|phx.new": project() }),
  ),
  ...each("flutter dart", tool("--org -t --template --project-name", { create: project() })),
  "django-admin": tool("--template", {
    "startproject|startapp": (rest, scope, parsed) => project(rest.length - 1)(rest, scope, parsed),
  }),
  composer: tool("", { "create-project": project(1) }, "-d --working-dir"),
  dotnet: tool(
    "-n --name",
    { new: (_, scope, parsed) => [populate(parsed.value("-o --output") ?? parsed.value("-n --name") ?? ".", scope)] },
    "-o --output",
  ),
  ...each(
    "conda mamba micromamba",
    tool(
      "-n --name -c --channel",
      {
        config: (rest, scope, parsed) =>
          parsed.has("--show --get") ? [] : setting(".condarc", "CONDARC")(rest, scope, parsed),
      },
      "-p --prefix",
    ),
  ),
  gem: tool("", { sources: setting(".gemrc") }, "-i --install-dir"),
  asdf: tool("", {
    global: setting(".tool-versions"),
    set: (rest, scope, parsed) =>
      parsed.has("-u --home") ? setting(".tool-versions")(rest, scope, parsed) : [OTHER_FILES],
  }),
  gh: tool("", {
    "auth setup-git": setting(".gitconfig", "GIT_CONFIG_GLOBAL"),
    "repo clone": ([name = "", folder], scope) => [populate(folder ?? basename(name, ".git"), scope)],
  }),
  "git-lfs": tool("", { "install|uninstall": setting(".gitconfig", "GIT_CONFIG_GLOBAL") }),
  claude: tool("-s --scope", { "mcp (?:add|add-json|remove)|config set": setting(".claude.json") }),
  vault: tool("", { login: setting(".vault-token") }),
  heroku: tool("", { "login|logout": setting(".netrc") }),
  wandb: tool("", { login: setting(".netrc") }),
  mysql_config_editor: tool("", { "set|remove|reset": setting(".mylogin.cnf") }),
  ...each("make gmake ninja", worksIn("-C --directory")),
  cmake: worksIn("-B --build --prefix"),
  ...each("initdb pg_ctl", {
    valued: "-D --pgdata -U -A -E -l -o",
    changes: (parsed, scope) => [
      ...parsed.values("-D --pgdata").map((folder) => populate(folder, scope)),
      ...(parsed.has("-l -o") ? [OTHER_FILES] : []),
    ],
  }),
  ...each("cc gcc g++ c++ clang clang++ rustc", {
    valued: "-o",
    changes: (parsed) => [...parsed.values("-o").map((path) => rewrite(path, false)), OTHER_FILES],
  }),
  ...each("gpg gpg2 pandoc", writes("-o --output")),
  openssl: writes("-out -keyout"),
  pg_dump: writes("-f --file"),
  sqlite3: sqlite,
  "ssh-keygen": sshKeygen,
};
