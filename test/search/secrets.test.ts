import { expect, test } from "bun:test";
import { refused } from "../support/checks.ts";
import { openSearch, placesIn } from "./support.ts";

const tokenOf = (tail) => ["ghp", `${tail}4Tb8Kd1Wn6q7Zr2Lm9XvR5sYe3HuJ0cA`].join("_");

function filesWith(tail, password) {
  const key = [
    "-----BEGIN RSA PRIVATE",
    `KEY-----\n${`${tail}MIIEowIBAAKCAQEA7bq9`.repeat(3)}\n-----END RSA PRIVATE`,
    "KEY-----\n",
  ];
  return {
    ".env": `DB_PASSWORD=${password}\n`,
    "a.py": `first = "${tokenOf(tail)}"  # rotate\n`,
    "notes.txt": `log in with ${password} today\n`,
    "id.pem": key.join(" "),
    "nul.c": `const char *separator = "\0", *first = "${tokenOf(tail)}";\n`,
    "long.txt": `${"y ".repeat(131_065)}${tokenOf(tail)} rotate\n`,
  };
}

test("no pattern tells two workspaces apart that differ only in their secrets", async () => {
  const sides = [
    await openSearch(filesWith("Aa11", "Zebra7-horse")),
    await openSearch(filesWith("Bb22", "quiet9Lake!!x4")),
  ];
  const probes = [
    "ghp_A",
    "Aa11",
    "Zebra",
    "=Z",
    "(?i)zebra",
    "with [A-Z]",
    '"\\w{40}"',
    "=.{12}$",
    "\\b today",
    "\\B today",
    "^[A-Z]a\\d",
  ];
  const decoys = ["", "|REDACTED", "|token", '|"."', "|=.$", "|with . today", "|\\x{fdd0}", "|\\x{fffd}", "|rotate"];
  // The second round meets what the first one left in the cache.
  for (const pattern of [1, 2].flatMap(() => probes.flatMap((probe) => decoys.map((decoy) => probe + decoy)))) {
    const [one, other] = await Promise.all(
      sides.map(async ({ search }) => (await search({ pattern, context: 1 })).text.replace(/\nrevision = .*/, "")),
    );
    expect(one, pattern).toBe(other);
    expect(one).not.toMatch(/Aa11|Zebra/);
  }
});

test("a line with a secret is found by what is around it, or by its placeholder", async () => {
  const { search } = await openSearch(filesWith("Aa11", "Zebra7-horse"));
  expect((await search("PASSWORD=\\w+$")).text).toMatch(/^\.env:1: DB_PASSWORD=\[REDACTED:[a-z-]+\]\n/);
  expect((await search("first.*rotate")).text).toMatch(/^a\.py:1: first = "\[REDACTED:github-token\]" {2}# rotate\n/);
  expect(placesIn(await search("REDACTED"))).toEqual(
    expect.arrayContaining([".env:1", "a.py:1", "id.pem:2", "long.txt:1", "notes.txt:1"]),
  );
});

test("a value is out of reach from the moment it is known to be secret", async () => {
  const { box, search } = await openSearch({ "notes.txt": "log in with Zebra7-horse today\n" });
  expect(placesIn(await search("Zebra"))).toEqual(["notes.txt:1"]);
  box.put(".env", "DB_PASSWORD=Zebra7-horse\n");
  expect((await search("Zebra")).field("matches")).toBe("0 in 0 files");
});

test("a hidden file gives no match, count or name, even without redaction", async () => {
  const files = {
    "private/pay.txt": "the board earns 987654 a year\n",
    "copy.txt": "the board earns 987654 a year\n",
    a: "ghp\n",
  };
  const { box, chat, search } = await openSearch(files, ["--hide", "private/**", "--no-redact"]);
  box.sh("ln -s private/pay.txt door");
  expect((await search({ pattern: "987", include_ignored: true })).text).toBe(
    "matches = 0 in 0 files\nSearched 2 files.",
  );
  expect((await search({})).text).toBe("a\ncopy.txt\nfiles = 2");
  for (const path of ["private/pay.txt", "door"])
    refused(await chat.call("Search", { pattern: "987", path }), /hidden/);
});
