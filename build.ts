// Installs the dependencies and compiles dist/belay.
//
// `bun run build` finds this file by its name. A script named `build` would break `npm install -g` from a git address:
// npm would run an install of its own in its temporary clone, and leave a link to that.
function bun(...args: string[]): void {
  const { success } = Bun.spawnSync([process.execPath, ...args], {
    cwd: import.meta.dir,
    stdio: ["ignore", "inherit", "inherit"],
  });
  if (!success) process.exit(1);
}

bun("install", "--frozen-lockfile", "--silent");
// In a process of its own, since this one may have seen that there was no node_modules and would not look again.
bun("packaging/compile.ts", ...process.argv.slice(2));
