// Real projects to work on: the published files of pinned npm packages, committed in a scratch workspace.
import { cpSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { installed } from "../packages.ts";

const PACKAGES = ["express@4.21.2", "lodash@4.17.21", "minimist@1.2.8", "rxjs@7.8.1", "tape@5.9.0", "typescript@5.4.5"];
/** Installed apart, since the type packages that it brings would enter the others' builds. */
const WEBPACK = "webpack@5.94.0";

export const TSC = "node_modules/.bin/tsc --incremental false --skipLibCheck";

export function checkOut(box, name) {
  const modules = name === "webpack" ? installed(WEBPACK) : installed(...PACKAGES);
  const filter = (path) => path === join(modules, name) || !["dist", "node_modules"].includes(basename(path));
  cpSync(join(modules, name), box.ws, { recursive: true, filter });
  symlinkSync(modules, box.path("node_modules"));
  box.put(".gitignore", "node_modules\n");
  box.env.PATH = `${dirname(Bun.which("node"))}:${box.env.PATH}`;
  box.sh("git init -q && git add -A && git commit -qm published");
}
