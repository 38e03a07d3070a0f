// Pinned npm packages, installed into a scratch folder that later runs reuse. None of them enters the project.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { cacheHome } from "../src/store/folders.ts";

/** The `node_modules` folder that holds these `name@version`s and what they depend on. */
export function installed(...specs) {
  // A short name, since it shows in stack traces whose tokens are counted.
  const home = join(cacheHome(), "belay-bench", Bun.hash.crc32(specs.join()).toString(36));
  // npm writes the lock file last.
  if (!existsSync(join(home, "package-lock.json"))) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // Install scripts stay off: Desktop Commander's reports the installation to its makers.
    const npm = Bun.spawnSync(["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", home, ...specs]);
    if (!npm.success) throw new Error(`npm install ${specs.join(" ")}: ${npm.stderr}`);
  }
  return join(home, "node_modules");
}
