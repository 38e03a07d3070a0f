// bun run clients [-t pattern]: fetches the real clients, then runs checks.ts where there is no network but loopback.
import { clientPackages } from "./clients.ts";

if (process.platform !== "linux") throw new Error("This needs Linux, for a network namespace.");
clientPackages();
const { exitCode } = Bun.spawnSync(
  [
    ...["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"],
    ...[process.execPath, "test", "--timeout", "240000", `${import.meta.dir}/checks.ts`, ...process.argv.slice(2)],
  ],
  { stdio: ["ignore", "inherit", "inherit"] },
);
process.exit(exitCode);
