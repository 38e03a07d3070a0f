// The language servers that Belay knows, and those that the user's config adds. Importing this starts nothing.
import { join } from "node:path";
import * as z from "zod";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { configDir } from "../../store/folders.ts";
import { readPlainFile, statsOf } from "../../workspace/plain-file.ts";

export interface ServerLanguage {
  name: string;
  /** The protocol's language id for each file extension. */
  ids: Record<string, string>;
  /** Extensions of files that can use this language's names, but that its servers cannot read. */
  embeddedIn?: string[];
  /** Matches the files that set up a project. A change to one restarts the server. */
  manifests?: RegExp;
  /** The server's root is the outermost folder of the workspace that has one of these. */
  rootMarkers?: string[];
  /** One type fits another if it has the same members. */
  isStructural?: boolean;
  /** Matches a file of which a server may understand only parts, because of macros or conditional compilation. */
  partlyCompiled?: RegExp;
  /** What a person does to get a server. */
  install: string;
  /** In order of preference. */
  servers: ServerSpec[];
}

export interface ServerSurroundings {
  root: string;
  /** The only folder that the server can write. */
  cache: string;
  /** The project's Python interpreter. */
  python?: string;
}

export interface ServerSpec {
  name: string;
  /** The program and its arguments. `typescript` stands for the package of that name. */
  command: string[];
  /** A shell script that runs first, inside the sandbox, and may export variables. */
  prelude?: string;
  env?(around: ServerSurroundings): Record<string, string>;
  /** Sent as initialization options, and in answer to requests for configuration. */
  settings?(around: ServerSurroundings): Record<string, unknown>;
  /** It builds the project: it says when loading is done, and its errors come from a check of the files on disk. */
  runsCargo?: boolean;
  /** Its references cover each open file as it was last sent. Others, such as clangd, answer from an index that lags. */
  searchesOpenFiles?: boolean;
  /** A change to such a file reaches the files that include it only when those are opened again. */
  headers?: RegExp;
}

const idsOf = (id: string, ...extensions: string[]): Record<string, string> =>
  Object.fromEntries(extensions.map((extension) => [extension, id]));

const pyright = (name: string): ServerSpec => ({
  name,
  command: [`${name}-langserver`, "--stdio"],
  searchesOpenFiles: true,
  settings: ({ python }) => ({ python: { pythonPath: python } }),
});

/** Cargo cannot make a missing lock file in the project, and making it elsewhere is still an unstable feature. */
const cargoVariables = ({ root, cache }: ServerSurroundings): Record<string, string> => ({
  CARGO_TARGET_DIR: join(cache, "target"),
  CARGO_NET_OFFLINE: "true",
  ...(!statsOf(join(root, "Cargo.lock")) && {
    RUSTC_BOOTSTRAP: "1",
    CARGO_UNSTABLE_LOCKFILE_PATH: "true",
    CARGO_RESOLVER_LOCKFILE_PATH: join(cache, "Cargo.lock"),
  }),
});

/**
 * rust-analyzer has cargo resolve the standard library, which needs the network, and without that it knows no `Vec`.
 * Given the library's folders without their manifest, it joins them by itself.
 */
const LINK_STANDARD_LIBRARY = `
source=\${RUST_SRC_PATH:-$(rustc --print sysroot 2>/dev/null)/lib/rustlib/src/rust/library}
if [ -d "$source/core" ] && mkdir -p "$XDG_CACHE_HOME/library"; then
  for part in "$source"/*/; do ln -sfn "\${part%/}" "$XDG_CACHE_HOME/library/$(basename "$part")"; done
  export RUST_SRC_PATH="$XDG_CACHE_HOME/library"
fi`;

const BUILT_IN: ServerLanguage[] = [
  {
    name: "TypeScript and JavaScript",
    ids: {
      ...idsOf("typescript", "ts", "mts", "cts"),
      ...idsOf("javascript", "js", "mjs", "cjs"),
      tsx: "typescriptreact",
      jsx: "javascriptreact",
    },
    embeddedIn: ["vue", "svelte", "astro", "mdx"],
    manifests: /^(?:[tj]sconfig.*\.json|package(?:-lock)?\.json|bun\.lockb?|yarn\.lock|pnpm-lock\.yaml)$/,
    isStructural: true,
    install: "npm install --save-dev typescript",
    servers: [{ name: "typescript", command: ["typescript"], searchesOpenFiles: true }],
  },
  {
    name: "Python",
    ids: idsOf("python", "py", "pyi"),
    embeddedIn: ["ipynb", "pyx"],
    manifests: /^(?:pyproject\.toml|pyrightconfig\.json|ty\.toml|(?:uv|poetry)\.lock)$/,
    rootMarkers: ["pyproject.toml", "pyrightconfig.json", "ty.toml", "setup.py", "requirements.txt"],
    isStructural: true,
    install: "pip install basedpyright",
    servers: [
      pyright("basedpyright"),
      pyright("pyright"),
      { name: "ty", command: ["ty", "server"], searchesOpenFiles: true },
    ],
  },
  {
    name: "Go",
    ids: { go: "go" },
    embeddedIn: ["templ"],
    manifests: /^go\.(?:mod|sum|work)$/,
    rootMarkers: ["go.work", "go.mod"],
    install: "go install golang.org/x/tools/gopls@latest",
    servers: [
      {
        name: "gopls",
        command: ["gopls"],
        searchesOpenFiles: true,
        env: ({ cache }) => ({
          GOCACHE: join(cache, "go"),
          GOPLSCACHE: join(cache, "gopls"),
          GOPROXY: "off",
          // Otherwise gopls starts a telemetry process, which leaves the process group.
          GO_TELEMETRY_CHILD: "2",
        }),
        settings: () => ({ pullDiagnostics: true }),
      },
    ],
  },
  {
    name: "Rust",
    ids: { rs: "rust" },
    manifests: /^(?:Cargo\.(?:toml|lock)|rust-toolchain(?:\.toml)?)$/,
    rootMarkers: ["Cargo.toml"],
    partlyCompiled: /\bcfg\w*!?\s*[({](?!test\))|\bmacro_rules!/,
    install: "rustup component add rust-analyzer rust-src",
    servers: [
      {
        name: "rust-analyzer",
        command: ["rust-analyzer"],
        prelude: LINK_STANDARD_LIBRARY,
        env: cargoVariables,
        settings: () => ({ diagnostics: { enable: false }, cachePriming: { enable: false } }),
        runsCargo: true,
        searchesOpenFiles: true,
      },
    ],
  },
  {
    name: "C and C++",
    ids: { c: "c", ...idsOf("cpp", "cpp", "cc", "cxx", "h", "hpp", "hh", "hxx") },
    embeddedIn: ["m", "mm", "cu", "inl", "ipp", "tpp"],
    manifests: /^(?:compile_commands\.json|compile_flags\.txt|\.clangd)$/,
    install: "install clangd, and have the build write compile_commands.json",
    servers: [
      {
        name: "clangd",
        // The background index would be stored in the project, and would parse files that no question needs.
        command: ["clangd", "--background-index=false", "--use-dirty-headers", "--clang-tidy=false", "--log=error"],
        headers: /\.h\w*$/,
      },
    ],
  },
];

const configSchema = z.strictObject({
  idle_minutes: z.number().positive().default(10),
  memory_mb: z.number().positive().default(4096),
  servers: z
    .array(
      z.strictObject({
        command: z.array(z.string().min(1)).min(1),
        extensions: z.array(z.string().min(1)).min(1),
        language_id: z.string().optional(),
        settings: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .default([]),
});

export interface ServerConfig {
  idleMs: number;
  memoryBytes: number;
  /** The user's come first. */
  languages: ServerLanguage[];
}

export const configPath = (): string => configDir("servers.json");

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "";

export const languageFor = (path: string, languages: ServerLanguage[]): ServerLanguage | undefined =>
  languages.find(({ ids }) => Object.hasOwn(ids, extensionOf(path)));

function userLanguage(entry: z.infer<typeof configSchema>["servers"][number]): ServerLanguage {
  const { command, language_id: id, settings = {} } = entry;
  const extensions = entry.extensions.map((extension) => extension.replace(/^\./, "").toLowerCase());
  const name = (command[0] as string).replace(/.*\//, "");
  const known = languageFor(`.${extensions[0]}`, BUILT_IN);
  return {
    name: `.${extensions[0]} files`,
    ...known,
    ids: Object.fromEntries(extensions.map((extension) => [extension, id ?? known?.ids[extension] ?? extension])),
    install: `install ${name}, which ${configPath()} names`,
    servers: [
      {
        ...known?.servers.find((spec) => spec.name === name),
        name,
        command,
        ...(entry.settings && { settings: () => settings }),
      },
    ],
  };
}

export function serverConfig(): ServerConfig {
  const text = new TextDecoder().decode(readPlainFile(configPath(), 1 << 20)?.bytes).trim();
  try {
    const { idle_minutes, memory_mb, servers } = configSchema.parse(JSON.parse(text || "{}"));
    const languages = [...servers.map(userLanguage), ...BUILT_IN];
    return { idleMs: idle_minutes * 60_000, memoryBytes: memory_mb * 2 ** 20, languages };
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? z.prettifyError(error).replace(/^✖ |\s*\n\s*→/g, " ") : messageOf(error);
    throw new Refusal(`${configPath()} is not valid: ${cause.trim().split("\n")[0]}`);
  }
}
