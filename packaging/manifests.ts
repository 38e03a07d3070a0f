// How a release describes itself to Claude Desktop and to the MCP registry.
import { description, homepage, keywords, license, name, version } from "../package.json";
import { PROMPTS } from "../src/tools/prompts.ts";
import { TOOLS } from "../src/tools/registry.ts";
import { wcgwEditors } from "../src/tools/wcgw/index.ts";
import type { Target } from "./project.ts";

const WORKSPACE = "The folder that a chat works in when it names none";

export function bundleManifest(target: Target): object {
  return {
    manifest_version: "0.3",
    name: "belay",
    display_name: "Belay",
    version,
    description,
    author: { name: "The Belay authors" },
    homepage,
    license,
    keywords,
    server: {
      type: "binary",
      entry_point: "belay",
      mcp_config: {
        // Claude Desktop is reported to drop the execute bit when it unpacks a bundle.
        command: "/bin/sh",
        args: ["-c", '[ -x "$0" ] || /bin/chmod +x "$0"; exec "$0"', "${__dirname}/belay"],
        env: { BELAY_WORKSPACE: "${user_config.workspace}" },
      },
    },
    tools: TOOLS.filter((tool) => !wcgwEditors.includes(tool)).map(({ name, description }) => ({ name, description })),
    prompts: PROMPTS.map(({ name, description, text }) => ({ name, description, text })),
    compatibility: { platforms: [target.split("-")[0]] },
    user_config: { workspace: { type: "directory", title: "Workspace", description: `${WORKSPACE}.`, default: "" } },
  };
}

/** The registry gives a GitHub account the names under `io.github.<account>`, and a domain those under its reverse. */
export function registryName(address: string): string {
  const { hostname, pathname } = new URL(address);
  const owner =
    hostname === "github.com" ? `io.github.${pathname.split("/")[1]}` : hostname.split(".").reverse().join(".");
  return `${owner}/belay`;
}

/** It lists the npm package alone: the registry cannot say which system a bundle is for. */
export function serverJson(): object {
  return {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: registryName(homepage),
    title: "Belay",
    description,
    version,
    websiteUrl: homepage,
    packages: [
      {
        registryType: "npm",
        identifier: name,
        version,
        transport: { type: "stdio" },
        environmentVariables: [{ name: "BELAY_WORKSPACE", description: WORKSPACE, format: "filepath" }],
      },
    ],
  };
}
