// Other MCP servers to measure against, installed into a scratch folder that later runs reuse.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "../test/support/chat.ts";

const folder = join(tmpdir(), `belay-bench-peers-${process.getuid()}`);

function installed(name) {
  const home = join(folder, name.replace(/\W+/g, "-"));
  const root = join(home, "node_modules", name);
  if (!existsSync(join(root, "package.json"))) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // Install scripts stay off: Desktop Commander's reports the installation to its makers.
    const npm = Bun.spawnSync(["npm", "install", "--ignore-scripts", "--prefix", home, name]);
    if (!npm.success) throw new Error(`npm install ${name}: ${npm.stderr}`);
  }
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return { version, argv: [Bun.which("node"), join(root, "dist/index.js")] };
}

export const filesystemPackage = () => installed("@modelcontextprotocol/server-filesystem");
export const commanderPackage = () => installed("@wonderwhy-er/desktop-commander");

export function filesystemServer(box) {
  return connect({ argv: [...filesystemPackage().argv, box.dir], cwd: box.ws, env: box.env, stderr: "ignore" });
}
