// Fuzz targets for what a client sends, and for what a terminal prints.
import assert from "node:assert/strict";
import { matcherOf } from "../../src/code/search/matcher.ts";
import { parseBlocks } from "../../src/files/edit/blocks.ts";
import { documentOf } from "../../src/files/edit/document.ts";
import { applyTextEdit } from "../../src/files/edit/text-edit.ts";
import { parseSpec } from "../../src/files/read/path-spec.ts";
import { idAtEdges, readMessage } from "../../src/mcp/message.ts";
import { scriptEffects } from "../../src/policy/effects/effects.ts";
import { checkGlob, matchesGlobs } from "../../src/policy/globs.ts";
import { riskOf } from "../../src/policy/risks.ts";
import { createRedactor } from "../../src/secrets/redact.ts";
import { redactScript } from "../../src/secrets/scripts.ts";
import { parseState, restoreScript } from "../../src/shell/carry-over.ts";
import { keyBytes } from "../../src/shell/client/keys.ts";
import { plainText, render } from "../../src/shell/output/render.ts";
import { createScanner } from "../../src/shell/output/scanner.ts";
import { wireHandlers } from "../../src/shell/wire.ts";
import { citedPlaces } from "../../src/tools/bash-command/citations.ts";
import { splitGlob } from "../../src/workspace/globs.ts";
import { chunksOf } from "./inputs.ts";

/** Paths are only looked up in it. No script is run, and nothing is written. */
const NOWHERE = "/nonexistent/belay-fuzz";
const redactor = createRedactor();
const split = (words) => words.split(" ");

const block = ({ search, replace, line }) =>
  `<<<<<<< SEARCH${line === undefined ? "" : ` @${BigInt(Math.min(line, 1e30))}`}\n${search}=======\n${replace}>>>>>>> REPLACE\n`;
const SOURCE = 'def a():\n    password = "hunter42"\n    return 1\n\n\ndef b(x):\n\tif x:\n\t\treturn “2”\n';

const blocks = {
  seeds: [
    block({ search: "    return 1\n", replace: "    return 3\n" }),
    `\`\`\`\n${block({ search: "\tif x:\n\t\treturn “2”\n", replace: "pass\n", line: 7 })}\`\`\`\n`,
    block({ search: 'password = "[REDACTED:password]"\n', replace: 'secret = "[REDACTED:password]"\n' }),
  ],
  words: [
    "<<<<<<< SEARCH\n",
    "=======\n",
    ">>>>>>> REPLACE\n",
    " @3",
    "    ",
    "...\n",
    "def ",
    "[REDACTED:password]",
    "1 ",
  ],
  async check(text) {
    const pairs = parseBlocks(text);
    if (!text.includes("\r")) assert.deepEqual(parseBlocks(pairs.map(block).join("")).length, pairs.length);
    const document = await documentOf(Buffer.from(SOURCE), undefined);
    const edited = applyTextEdit(document, { mode: "search_replace", pairs, all: false }, undefined, redactor);
    assert.equal(edited.bytes.toString(), edited.text.toWellFormed());
    assert(!JSON.stringify(edited.diff).includes("hunter42"), "the diff shows a secret");
  },
};

const pathSpecs = {
  seeds: ["a.ts:10-40", "a.ts:3@70", "a b/c.md#Set up", "file:///a/b%20c.py:last20", "a.py#L1-L4", "~/a.rs:4:7:"],
  words: split(": # - @ / .. ~ % $HOME file:// C:\\ L tail="),
  check(spec) {
    const { path, first = 1, last = first, column = 1, tail = 1 } = parseSpec(spec, NOWHERE);
    assert(path.startsWith("/") && first >= 1 && last >= first && column >= 1 && tail >= 1);
  },
};

const globs = {
  seeds: ["src/**/*.{ts,tsx}", "/a/[b-d]?/*", "~/.ssh/**", "a/\\*.md"],
  words: split("* ** / { } , [ ] ! ^ - .. ? *a"),
  check(glob) {
    splitGlob(glob, NOWHERE);
    matchesGlobs([checkGlob(glob)], NOWHERE, `${NOWHERE}/src/${"a".repeat(40)}/b/c/d.ts`);
  },
};

const scripts = {
  seeds: [
    'cd build && rm -rf "${OUT:-dist}"/* {a,b}{1..3}.o 2>&1 | tee -a log',
    'for f in *.txt $(ls); do mv "$f" "${f%.txt}.md"; done; x=$((1+2)); echo $\'a\\n\' >f$x',
    "cat >a <<-EOF\n\t$(git -C b reset --hard) `date`\n\tEOF\nf() { case $1 in a|b) find . -name '*.o' -delete;; esac; }; f a",
    "if [[ -d a ]]; then (sudo env A=1 bash -c 'sed -i s/a/b/ c; cp -r d e/') & fi; xargs -0 rm <list",
    'a=(x y); eval "tar -xzf ${a[0]} -C ~/b"; rsync -a --delete c/ d; while read -r l; do truncate -s0 $l; done < <(ls)',
  ],
  words: split(
    "$( ) ${ } ` ; && | { ( << >  * ~ $a a=$a$a; {1..99} {a,b} $(( [ ] # eval\t f; ../ :- // bash\t-c\t sudo\t",
  ),
  // Deep nesting overflowed the stack.
  findings: ["${", "${a:-"].map((opening) => `rm ${opening.repeat(20_000)}x`),
  cases: 100,
  async check(script) {
    const { targets } = await scriptEffects(script, { cwd: NOWHERE, variables: { HOME: `${NOWHERE}/home` } });
    for (const { path } of targets) assert(path.startsWith("/"), `the target ${path} is not absolute`);
    await riskOf(script, false);
    redactScript(redactor, script);
  },
};

const LINES = ["", "foo(bar, 12)", "  Größe_1 = a+b;", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", "[x] {y} 😀"];
const patterns = {
  seeds: [
    "foo\\((\\w+), \\d{1,3}\\)$",
    "(?i)^\\s*[[:alpha:]ö]+|\\bA\\B",
    "(a+)+b|[^a-z&&\\p{L}]",
    "(?x) \\x{1F600} # c",
    "\\[.\\] {y}",
  ],
  words: split("( ) [ ] | * + ? {2} {1000} {0,} \\b \\w \\p{ (?i) (?: ^ $ . - && a [a-z]"),
  check(text) {
    const { lines, mayMatch } = matcherOf({ text });
    const bytes = Buffer.from(`${LINES.join("\n")}\n`);
    const count = lines(bytes, Infinity).length;
    assert(!count || mayMatch(bytes), "the quick test rules out a match");
    // Wrapped in a choice with a class that nothing is in, the pattern has no literal for a shortcut.
    if (/\(\?|#/.test(text) || text.length > 1000) return;
    assert.equal(matcherOf({ text: `(?:${text})|[^\\s\\S]` }).lines(bytes, Infinity).length, count);
  },
};

const messages = {
  seeds: [
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"id":"b"},"_meta":{}}}',
    '{"jsonrpc":"2.0","result":{},"id":"a\\"b"}',
  ],
  words: split('{ } [ ] , : null "id": "method": "params": "error": 1.5'),
  check(text) {
    idAtEdges(Buffer.from(text).subarray(0, 1024), Buffer.from(text).subarray(-1024));
    assert.equal(typeof readMessage(Buffer.from(text)), "object");
  },
};

const keys = {
  seeds: ["Enter", "Ctrl-c", "Key-up", "Page-down"],
  words: split("Ctrl- Key- Page- - + Tab a"),
  check: (name) => assert.equal(typeof keyBytes(name), "string"),
};

function received(chunks) {
  const [events, socket] = [[], {}];
  const handlers = wireHandlers(() => ({ message: (one) => events.push(one), garbage: () => events.push("garbage") }));
  handlers.open(socket);
  // Garbage ends the connection.
  for (const chunk of chunks) if (events.at(-1) !== "garbage") handlers.data(socket, chunk);
  return events;
}

const wire = {
  isBinary: true,
  seeds: [Buffer.from('{"id":1,"method":"run","params":{"text":"é😀\\n"}}\n{"id":2}\n[]\n').toString("latin1")],
  words: ["\n", "{}\n", '"', "["],
  check(bytes) {
    const whole = received([bytes]);
    assert(Bun.deepEquals(received(chunksOf(bytes)), whole), "the result depends on where reads end");
    return !whole.includes("garbage");
  },
};

const NONCE = "n0nce";
const mark = (kind, cwd) => `\x1b]7770;${NONCE};${kind};0;${cwd};${NONCE}\x07`;
const OUTPUT = [
  `a\x1b[1;31mb\x1b[0m\r\n${mark("E", "/a b")}\x1b[?1049h\x1b[2J\x1b[5;9Hc\x1b[6n\x1b[?1049l${mark("R", "/")}`,
  "10%\r99%\x1b[K\r\n\x1b[2Aa\bb\x1b]0;title\x07\x1b]11;?\x1b\\\x1b[?1h\tc\xc3\xa9\r\n",
];
const ESCAPES = [
  "\x1b",
  "\x1b[",
  "\x1b]",
  "\x07",
  "\r",
  "\b",
  ";",
  "999",
  "A",
  "C",
  "b",
  "L",
  "\x1b[?",
  `\x1b]7770;${NONCE};`,
  NONCE,
];

/** The events as one text, since plain bytes may come in any number of pieces. */
function scanned(chunks) {
  const events = [...chunks, Buffer.from(`\n${mark("Z", "")}`)].flatMap(createScanner(NONCE));
  return events
    .map(({ bytes, ...event }) => (event.type === "text" ? bytes.toString("latin1") : JSON.stringify(event)))
    .join("");
}

const scanner = {
  isBinary: true,
  seeds: OUTPUT,
  words: ESCAPES,
  check(bytes) {
    // Only the shell knows the nonce, and it puts no escape sequence inside a mark.
    if (new RegExp(`7770;${NONCE};(?:(?!${NONCE})[^])*\x1b`).test(bytes.toString("latin1"))) return false;
    assert(scanned(chunksOf(bytes)) === scanned([bytes]), "the result depends on where reads end");
  },
};

const output = {
  seeds: [
    ...OUTPUT,
    'src/a.ts:3:7: error\n  File "b.py", line 9, in c\n    at d (file:///e/f.js:1:2)\n --> g.rs:4:1\n',
  ],
  words: [...ESCAPES, ":1", "/a", "(", ".ts"],
  cases: 50,
  async check(raw) {
    citedPlaces(plainText(raw), NOWHERE, NOWHERE);
    await render(raw, { columns: 80, rows: 24 }, performance.now() + 1000);
  },
};

const shellState = {
  seeds: [`declare -x A="b\\$c"\nexport D=$'e\\n'\n\0begin\0\0\0variable\0a\0a=1\0option\0\0set -o b\n\0end\0\0\0`],
  words: ["\0", "$(a)", "`a`", '\ndeclare -x B="', "\nexport C=$'", "variable", "option"],
  findings: ["\0begin\0\0\0constructor\0a\0a=1\0end\0\0\0"],
  check(text) {
    parseState(text);
    const bare = restoreScript(text, []).replace(/\$'(?:[^'\\]|\\.)*'|"(?:[^"\\$`]|\\.)*"/gs, "");
    assert.match(bare, /^(?:export \w+=\n?)*$/, "more than assignments would be run");
  },
};

export const CALL_TARGETS = {
  blocks,
  pathSpecs,
  globs,
  scripts,
  patterns,
  messages,
  keys,
  wire,
  scanner,
  output,
  shellState,
};
