// Takes out of every start the parts of other packages that Belay seldom or never uses.
import type { BunPlugin } from "bun";

/** A top-level schema of the SDK's `types.js`, up to the semicolon that the next declaration or comment follows. */
const SCHEMA = /^((?:export )?const \w+Schema = )([\s\S]*?);\n(?=export |const |\/\*|\/\/)/gm;

/** Stands in for what `make` returns, and calls it at the first use. Its text goes into the SDK. */
const onFirstUse = (make: () => object): object => {
  let made: object | undefined;
  const real = (): object => {
    made ??= make();
    return made;
  };
  return new Proxy({}, { get: (_, key) => Reflect.get(real(), key), has: (_, key) => key in real() });
};

/**
 * The SDK sorts each message by trying one schema after another, and a schema that fails is slow. A missing field
 * settles it as surely, and `mcp/message.ts` has already checked the requests.
 */
const QUICK_TESTS: Record<string, string> = {
  isJSONRPCRequest: '"method" in value && "id" in value',
  isJSONRPCResultResponse: '"result" in value && $2',
  isJSONRPCErrorResponse: '"error" in value && $2',
  isTaskAugmentedRequestParams: "value?.task !== undefined && $2",
};

function leanTypes(text: string): string {
  const lazy = text.replace(SCHEMA, "$1/* @__PURE__ */ onFirstUse(() => $2);\n");
  const quick = Object.entries(QUICK_TESTS).reduce(
    (source, [name, test]) => source.replace(new RegExp(`^(export const ${name} = .*? => )(.*);`, "m"), `$1${test};`),
    lazy,
  );
  return `const onFirstUse = ${onFirstUse};\n${quick}`;
}

const REWRITES: [file: RegExp, rewrite: (text: string) => string][] = [
  // The SDK builds a schema for each message of MCP as it loads, which would be most of the start.
  [/@modelcontextprotocol\/sdk\/dist\/esm\/types\.js$/, leanTypes],
  // The server imports Ajv for its default validator, which `mcp/server.ts` replaces.
  [
    /@modelcontextprotocol\/sdk\/dist\/esm\/validation\/ajv-provider\.js$/,
    () => "export class AjvJsonSchemaValidator {}",
  ],
  // Only subcommands that are programs of their own need the first module, and Bun has the second's function built in.
  [
    /\/commander\/lib\/(command|help)\.js$/,
    (text) =>
      text
        .replace(/^import childProcess .*/m, "")
        .replace(/^import \{ (stripVTControlCharacters) \} .*/m, "const $1 = Bun.stripANSI;"),
  ],
];

export const leanPackages: BunPlugin = {
  name: "lean-packages",
  setup(build) {
    for (const [filter, rewrite] of REWRITES) {
      build.onLoad({ filter }, async ({ path }) => ({ contents: rewrite(await Bun.file(path).text()) }));
    }
  },
};
