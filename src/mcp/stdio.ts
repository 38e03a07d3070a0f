// MCP on stdin and stdout.
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Connection } from "../tools/tool.ts";
import { createServer } from "./server.ts";

export async function serveStdio(connection: Connection): Promise<void> {
  const flushed = (): Promise<unknown> => new Promise((resolve) => process.stdout.write("", resolve));
  process.stdin.on("end", () => process.exit(0));
  await createServer(connection, flushed).connect(new StdioServerTransport());
}
