// Counts the lines that redaction changes in git repositories: every text file at HEAD, and the log.
// Usage: bun bench/redaction/false-alarms.ts <git directory>… Each changed line is printed, to be judged.
import { redact } from "../../src/secrets/redact.ts";

/** Key files, tests and examples hold keys and passwords on purpose, so they are counted apart. */
const GROUPS = [
  ["git logs", /\(log\)$/],
  ["lock files", /(\.lock|-lock\.(json|yaml)|go\.sum)$/],
  ["key files", /\.(key|pem)(\.enc)?$/],
  ["tests, examples and docs", /(^|[/._-])(tests?|spec|testdata|fixtures|examples?|docs?)[/._-]|\.md$/],
  ["source and all else", /./],
].map(([name, pattern]) => ({ name, pattern, lines: 0, changed: 0 }));

function count(where, text) {
  const lines = text.split("\n");
  const changed = redact(text)
    .split("\n")
    .filter((line, index) => line !== lines[index]);
  const total = GROUPS.find(({ pattern }) => pattern.test(where));
  total.lines += lines.length;
  total.changed += changed.length;
  for (const line of new Set(changed)) {
    const at = Math.max(0, line.indexOf("[REDACTED:") - 60);
    console.log(`${where}: ${line.slice(at, at + 130).trim()}`);
  }
}

for (const repository of process.argv.slice(2)) {
  const git = (args, stdin) => Bun.spawnSync(["git", "-C", repository, ...args], { stdin }).stdout;
  const entries = [
    ...git(["ls-tree", "-rz", "HEAD"])
      .toString()
      .matchAll(/\d+ blob (\w+)\t([^\0]+)/g),
  ];
  const blobs = git(["cat-file", "--batch"], Buffer.from(entries.map(([, id]) => `${id}\n`).join("")));
  let at = 0;
  for (const [, , path] of entries) {
    const start = blobs.indexOf("\n", at) + 1;
    const size = Number(blobs.toString("latin1", at, start).split(" ")[2] ?? -1);
    const bytes = blobs.subarray(start, start + size);
    if (size > 0 && !bytes.includes(0)) count(path, bytes.toString());
    at = start + size + 1;
  }
  count(`${repository} (log)`, git(["log"]).toString());
}
console.table(GROUPS.map(({ name, lines, changed }) => ({ name, lines, changed, per100k: (1e5 * changed) / lines })));
