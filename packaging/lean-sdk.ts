// Leaves out of the executable the parts of the MCP SDK that every start would run and Belay never uses.
import type { BunPlugin } from "bun";

/** A top-level schema of the SDK's `types.js`, up to the semicolon that the next declaration or comment follows. */
const SCHEMA = /^((?:export )?const \w+Schema = )([\s\S]*?);\n(?=export |const |\/\*|\/\/)/gm;

export const leanSdk: BunPlugin = {
  name: "lean-sdk",
  setup(build) {
    // The bundler keeps every call unless told that it is pure, and so would build a schema for each message of MCP.
    build.onLoad({ filter: /@modelcontextprotocol\/sdk\/dist\/esm\/types\.js$/ }, async ({ path }) => ({
      contents: (await Bun.file(path).text()).replace(SCHEMA, "$1/* @__PURE__ */ (() => $2)();\n"),
    }));
    // The server imports Ajv for its default validator, which `mcp/server.ts` replaces.
    build.onLoad({ filter: /@modelcontextprotocol\/sdk\/dist\/esm\/validation\/ajv-provider\.js$/ }, () => ({
      contents: "export class AjvJsonSchemaValidator {}",
    }));
  },
};
