// The copy of Bun that an executable is made from.
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { root, type Target } from "./project.ts";

/** Those for other systems are installed into `scratch`, from the versions and checksums in the lock file. */
export async function runtimeFor(target: Target, scratch: string): Promise<string> {
  const inside = `node_modules/@oven/bun-${target.replace("arm64", "aarch64")}/bin/bun`;
  const found = [root, scratch].map((folder) => join(folder, inside)).find((path) => existsSync(path));
  if (found) return found;
  mkdirSync(scratch, { recursive: true });
  for (const file of ["package.json", "bun.lock", "bunfig.toml"]) copyFileSync(join(root, file), join(scratch, file));
  const flags = ["--frozen-lockfile", "--omit=dev", "--silent", "--os=*", "--cpu=*", "--libc=*"];
  await $`${process.execPath} install ${flags}`.cwd(scratch);
  return join(scratch, inside);
}
