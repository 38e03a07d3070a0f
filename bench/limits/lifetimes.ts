// The limits that only waiting can try. They take half an hour, so they run only when BELAY_LIMITS names them.
import assert from "node:assert/strict";
import { numbered } from "../../test/support/checks.ts";
import { references, rubyServer } from "./servers.ts";

const MINUTE = 60_000;

/** Checks that `lasts` holds half a minute before the limit, and no longer half a minute after it. */
async function endsAfter(minutes, what, lasts) {
  await Bun.sleep((minutes - 0.5) * MINUTE);
  assert(await lasts(), `${what} ended before ${minutes} minutes`);
  await Bun.sleep(MINUTE);
  assert(!(await lasts()), `${what} outlasted ${minutes} minutes`);
}

async function idleLanguageServer(box, chat) {
  rubyServer(box, "#!/bin/sh\nexec sleep 3600\n");
  await references(chat);
  await endsAfter(10, "the language server", () => box.runs("sleep 3600"));
}

async function cursor(box, chat) {
  box.put(
    "many.py",
    numbered(500, (n) => `def step_${n}(): pass`),
  );
  const first = await chat.call("CodeMap", { path: "many.py", max_tokens: 500 });
  const next = async () => !(await chat.call("CodeMap", { cursor: first.field("cursor") })).isError;
  await endsAfter(30, "the cursor", next);
}

async function abandonedShell(box) {
  const chat = await box.open();
  const shell = Number((await chat.run("echo $$")).output);
  await chat.close();
  await endsAfter(30, "the shell", () => box.processes().some(({ pid }) => pid === shell));
}

export const LIFETIMES = [
  {
    title: "Waiting: an idle language server's 10 minutes, and 30 for a cursor and for a shell without a server",
    seconds: 32 * 60,
    async run(box, chat) {
      await Promise.all([idleLanguageServer(box, chat), cursor(box, chat), abandonedShell(box)]);
      return "each ended within half a minute of its time";
    },
  },
];
