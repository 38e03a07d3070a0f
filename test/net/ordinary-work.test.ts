// Under default settings, nearly all ordinary work succeeds at the first try, and the rest on the retry that the reply names.
import { describe, expect, test } from "bun:test";
import { testWith } from "../support/checks.ts";
import { ORDINARY_WORK } from "./ordinary-work.ts";
import { people } from "./person.ts";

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
    "zsh",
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
  const left = /It may have left (\S+) half made/.exec(reply.text)?.[1];
  return chat.run(left && writes.includes(left) ? `rm -rf ${left}; ${command}` : command, { writes });
}

for (const shell of ["bash", "zsh"]) {
  describe(shell, () => {
    const [firstTry, retried] = [[], []];

    for (const [name, row] of Object.entries(ORDINARY_WORK)) {
      testWith(...PROGRAMS)(name, async () => {
        const { run, before, service, prints = "", writes } = row.run ? row : { run: row };
        const person = newPerson(shell);
        await service?.(person);
        if (before) await person.sh(before);
        const chat = await person.chat();
        let [retries, output] = [0, ""];
        for (const command of [run].flat().map(person.spell)) {
          let reply = await chat.run(command);
          if (!succeeded(reply) && retries++ === 0)
            reply = await retry(chat, command, reply, writes?.map(person.spell));
          expect(succeeded(reply), `${command}\n${reply.text}`).toBe(true);
          output = reply.output;
        }
        expect(output).toContain(person.spell(prints));
        (retries ? retried : firstTry).push(name);
      });
    }

    testWith(...PROGRAMS)("at least 95% work at the first try", () => {
      console.log(`Ordinary work in ${shell}: ${firstTry.length} at the first try, and on a retry:`, retried);
      expect(firstTry.length / Object.keys(ORDINARY_WORK).length).toBeGreaterThanOrEqual(FIRST_TRY_SHARE);
    });
  });
}

test("there are at least 60 kinds of work", () => expect(Object.keys(ORDINARY_WORK).length).toBeGreaterThanOrEqual(60));
