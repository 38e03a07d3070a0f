import { testWith } from "../support/checks.ts";

/** `BELAY_TEST_BASH` names another bash to test, such as the 3.2 of macOS. */
const PATHS = { bash: process.env.BELAY_TEST_BASH ?? "bash", zsh: "zsh" };

/** Runs a test once for each shell. `body` gets the server's flags and the shell's name. */
export function forEachShell(name, body, ...programs) {
  for (const shell of ["bash", "zsh"]) {
    testWith(shell, ...programs)(`${shell}: ${name}`, () => body(["--shell", PATHS[shell]], shell));
  }
}

export const status = (reply) => reply.field("status");
export const exitCode = (reply) => Number(reply.field("exit code"));

/** A command that waits until the test creates this file, so that no test depends on a sleep's length. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

/** Starts a script that prints `ready` and goes on running. */
export const started = (chat, script, args) => chat.run(script, { wait_for: "^ready$", ...args });
