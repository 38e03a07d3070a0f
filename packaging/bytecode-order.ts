// Records which functions a short chat runs. Built again with that record, the executable has their bytecode side by
// side, and so maps several megabytes less of itself.
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** Long enough for what a server does after a reply, such as storing output and trimming the history. */
const AFTER_WORK_MS = 1200;

/** Runs `executable` with `folder` as its home, and gives the files that it recorded there, the server's first. */
export async function recordBytecodeOrder(executable: string, folder: string): Promise<string[]> {
  const [workspace, records] = [join(folder, "w"), join(folder, "records")];
  for (const path of [workspace, records]) mkdirSync(path);
  writeFileSync(join(workspace, "a.txt"), "one\n");
  const env = {
    PATH: process.env.PATH ?? "",
    HOME: folder,
    XDG_RUNTIME_DIR: folder,
    SHELL: "bash",
    BUN_BYTECODE_ORDER_OUT: join(records, "%p"),
  };
  const client = new Client({ name: "build", version: "1" });
  await client.connect(new StdioClientTransport({ command: executable, args: [], cwd: workspace, env }));
  try {
    await client.listTools();
    await client.callTool({ name: "BashCommand", arguments: { command: "echo hi" } });
    await Bun.sleep(AFTER_WORK_MS);
    await client.callTool({ name: "Initialize", arguments: {} });
    await client.callTool({ name: "ReadFiles", arguments: { file_paths: ["a.txt"] } });
    const files = [{ file_path: "a.txt", search: "one", replace: "two" }];
    await client.callTool({ name: "EditFiles", arguments: { files } });
  } finally {
    await client.close();
    Bun.spawnSync([executable, "kill", "--all"], { env: { ...env, BUN_BYTECODE_ORDER_OUT: undefined } });
  }
  const used = (path: string): number => statSync(path).size;
  return readdirSync(records)
    .map((name) => join(records, name))
    .sort((a, b) => used(b) - used(a));
}
