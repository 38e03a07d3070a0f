// How many of the functions, methods and types that Universal Ctags finds do our outlines hold?
//   bun bench/codemap/ctags.ts [--misses] <language>=<folder> ...        such as python=../flask
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { splitName } from "../../src/code/map/names.ts";
import { scopeOf } from "../../src/code/map/scope.ts";
import { outlineOf } from "../../src/code/map/symbols.ts";

/** For each language: the name that Ctags has for it, our grammars, and its kinds that are functions, methods or types. */
const LANGUAGES = {
  javascript: ["JavaScript", "javascript", "function generator method getter setter class"],
  typescript: ["TypeScript", "typescript", "function generator method class interface enum alias"],
  python: ["Python", "python", "function member class"],
  go: ["Go", "go", "func methodSpec struct interface type talias"],
  rust: ["Rust", "rust", "function method struct enum interface typedef"],
  c: ["C", "c cpp", "function struct union enum typedef"],
  cpp: ["C++", "cpp", "function class struct union enum typedef"],
  java: ["Java", "java", "method class interface enum annotation"],
  csharp: ["C#", "csharp", "method class struct interface enum typedef"],
  ruby: ["Ruby", "ruby", "method singletonMethod class module"],
  php: ["PHP", "php", "function class interface trait"],
  lua: ["Lua", "lua", "function"],
  elixir: ["Elixir", "elixir", "function macro guard delegate callback operator module protocol record type"],
  bash: ["Sh", "bash", "function"],
  kotlin: ["Kotlin", "kotlin", "method class interface object typealias"],
};

/** Names that Ctags makes up for what has none. */
const ANONYMOUS = /^(__anon|Anonymous(Function|Class)|anonymous(Function|Object|Class)|anonFunc|<lambda>|<anonymous>)/;

function ctags(language, paths) {
  const argv = ["ctags", "--options=NONE", `--language-force=${language}`, "--output-format=json", "--fields=NFnK"];
  const { stdout, stderr, success } = Bun.spawnSync([...argv, "--sort=no", "-f-", "-L-"], {
    stdin: Buffer.from(paths.join("\n")),
  });
  if (!success) throw new Error(stderr.toString());
  return Bun.JSONL.parse(stdout.toString());
}

const bare = (name) => splitName(name.trim()).name.replace(/[\s#~]/g, "");

/** The same name at a line that our definition covers, or a row at that line that opens with the name: `TEST(a)`. */
const holds = (definitions, { name: theirs, line }) =>
  definitions.some(
    ({ name, top, start, end, signature }) =>
      (bare(name) === bare(theirs) && top <= line && line <= end) || (start === line && signature.startsWith(theirs)),
  );

/**
 * Ctags calls any JavaScript object a class, any Lua line with "function" and "=" a function, and a Kotlin lambda's
 * parameter a method, and an empty Bash array a function. Such a tag is plausible only if its line has the words that a definition needs.
 */
const NEEDS = {
  javascript: { class: /\b(class|function)\b/ },
  lua: { function: /^\s*(local\s+)?function\s|=\s*function\s*\(/ },
  bash: { function: /^(?!.*=\(\))/ },
  kotlin: { method: /\bfun\b/ },
};

async function compare(language, folder) {
  const [theirs, grammars, kinds] = LANGUAGES[language];
  const root = join(resolve(folder), "/");
  const { files } = await scopeOf({ root, allows: () => true }, { deadline: Infinity });
  const paths = files.filter(({ grammar }) => grammars.split(" ").includes(grammar.id)).map(({ path }) => root + path);
  const tags = ctags(theirs, paths).filter(
    ({ kind, name }) => kinds.split(" ").includes(kind) && !ANONYMOUS.test(name),
  );
  const results = [];
  for (const [path, inFile] of Map.groupBy(tags, (tag) => tag.path)) {
    const text = readFileSync(path, "utf8");
    const lines = text.split("\n");
    const { definitions } = await outlineOf(path, { text, lossy: false }).catch((error) => {
      console.error(error.message);
      return { definitions: [] };
    });
    for (const tag of inFile) {
      const line = lines[tag.line - 1];
      results.push({
        isHeld: holds(definitions, tag),
        isPlausible: NEEDS[language]?.[tag.kind]?.test(line) ?? true,
        row: `${path.slice(root.length)}:${tag.line} ${tag.kind} ${tag.name}: ${line.trim()}`,
      });
    }
  }
  return results;
}

function share(results) {
  const held = results.filter(({ isHeld }) => isHeld).length;
  return `${held} of ${results.length} (${((100 * held) / results.length).toFixed(1)}%)`;
}

for (const argument of process.argv.slice(2).filter((word) => word !== "--misses")) {
  const [, language, folder] = /^(\w+)=(.+)$/.exec(argument) ?? [];
  if (!LANGUAGES[language])
    throw new Error(`Give <language>=<folder>, with one of ${Object.keys(LANGUAGES).join(", ")}.`);
  const results = await compare(language, folder);
  const plausible = results.filter(({ isPlausible }) => isPlausible);
  console.log(`${language}: ${share(results)}${NEEDS[language] ? `; of the plausible tags, ${share(plausible)}` : ""}`);
  if (!process.argv.includes("--misses")) continue;
  for (const { row } of plausible.filter(({ isHeld }) => !isHeld)) console.log(`  ${row.slice(0, 180)}`);
}
