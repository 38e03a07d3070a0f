#!/usr/bin/env node
// The npm package's `belay`: runs the source with the Bun that npm installed beside it. It needs no install script.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

function findBun() {
  const name = `@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}`;
  // Some package managers install the builds for both C libraries.
  const candidates = existsSync("/etc/alpine-release") ? [`${name}-musl`] : [name, `${name}-musl`];
  for (const candidate of candidates) {
    try {
      return createRequire(import.meta.url).resolve(`${candidate}/bin/bun`);
    } catch {
      // It is not installed.
    }
  }
  console.error(
    `belay: ${candidates[0]} is missing. Belay runs on macOS, Linux and WSL, on x64 and arm64. ` +
      "There, install it again without --omit=optional.",
  );
  process.exit(1);
}

const bun = findBun();
// The user's project must not configure the runtime through its `.env` or `bunfig.toml`.
const main = fileURLToPath(new URL("../src/main.ts", import.meta.url));
const args = ["--no-env-file", "--config=/dev/null", main, ...process.argv.slice(2)];

const child = spawn(bun, args, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
