// Under default settings, nearly all ordinary work succeeds at the first try, and the rest on the retry that the reply names.
import { expect } from "bun:test";
import { testWith } from "../support/checks.ts";
import { ORDINARY_WORK } from "./ordinary-work.ts";
import { allOf, people, SHELLS } from "./person.ts";

const PROGRAMS = [
  ...[
    "npm",
    "pip3",
    "cargo",
    "go",
    "gem",
    "make",
    "cc",
    "gpg",
    "ssh",
    "/usr/sbin/sshd",
    "rsync",
    "lsof",
    "fuser",
    "ss",
    "netstat",
  ],
  ...[
    "rbenv",
    "direnv",
    "stow",
    "tmux",
    "vim",
    "sqlite3",
    "redis-server",
    "pg_ctlcluster",
    "chromium",
    "wget",
    "curl",
    "jq",
    "zip",
  ],
];
const FIRST_TRY_SHARE = 0.95;

const newPerson = people();

const succeeded = (reply) =>
  !reply.isError && reply.field("exit code") === "0" && !/permission denied/i.test(reply.output);

/** Does what the reply to a failed command says. */
async function retry(chat, command, reply, writes) {
  if (/\balone\b/.test(reply.text) && !writes) {
    const [first, ...rest] = command.split(" && ");
    const alone = await chat.run(first);
    return succeeded(alone) ? chat.run(rest.join(" && ")) : alone;
  }
  expect(reply.text).toMatch(/\bwrites\b/);
  expect(writes, reply.text).toBeDefined();
  const named = /It may have left (.+) half made/.exec(reply.text)?.[1].split(/,? /);
  const left = writes.find((path) => named?.includes(path));
  return chat.run(left ? `rm -rf ${left}; ${command}` : command, { writes });
}

/** Returns whether it took a retry. */
async function work(shell, row) {
  const { run, before, service, prints = "", writes } = row.run ? row : { run: row };
  const person = newPerson(shell);
  await service?.(person);
  if (before) await person.sh(before);
  const chat = await person.chat();
  let [retries, output] = [0, ""];
  for (const command of [run].flat().map(person.spell)) {
    let reply = await chat.run(command);
    if (!succeeded(reply) && retries++ === 0) reply = await retry(chat, command, reply, writes?.map(person.spell));
    expect(succeeded(reply), `${shell}: ${command}\n${reply.text}`).toBe(true);
    output = reply.output;
  }
  expect(output).toContain(person.spell(prints));
  return retries > 0;
}

const results = SHELLS.map((shell) => ({ shell, firstTry: [], retried: [] }));

for (const [name, row] of Object.entries(ORDINARY_WORK)) {
  testWith(...SHELLS, ...PROGRAMS)(name, () =>
    allOf(
      results.map(async ({ shell, firstTry, retried }) => ((await work(shell, row)) ? retried : firstTry).push(name)),
    ),
  );
}

testWith(...SHELLS, ...PROGRAMS)("at least 95% of at least 60 kinds of work succeed at the first try", () => {
  const total = Object.keys(ORDINARY_WORK).length;
  expect(total).toBeGreaterThanOrEqual(60);
  for (const { shell, firstTry, retried } of results) {
    console.log(`Ordinary work in ${shell}: ${firstTry.length} of ${total} at the first try. On a retry:`, retried);
    expect(firstTry.length / total).toBeGreaterThanOrEqual(FIRST_TRY_SHARE);
  }
});
