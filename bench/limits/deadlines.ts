// Limits on time. Each trial is given a box and a chat, throws if it fails, and may give words for its row.
import assert from "node:assert/strict";
import { constants, deflateRawSync } from "node:zlib";
import { age, HOUR, serveOAuth } from "../../test/http/oauth.ts";
import { timed } from "../measure.ts";
import { CONVERTER_CAP_MB } from "./edges.ts";

const MIB = 2 ** 20;
/** How long after a deadline its reply may come, on a busy machine too. */
const LATE_SECONDS = 10;

/** A job that would take minutes is stopped after `seconds`, with a reply that says so. */
export const overlong = (title, seconds, says, ready, capMb) => ({
  title: `${title}, limited to ${seconds} s`,
  capMb,
  async run(box, chat) {
    const [ms, reply] = await timed(ready(box, chat));
    assert.match(reply.text, says);
    assert(ms < 1000 * (seconds + LATE_SECONDS), `it answered after ${Math.round(ms)} ms`);
    return `answered in ${(ms / 1000).toFixed(1)} s`;
  },
});

/** A PDF whose pages all share a compressed stream of `mib` MiB of one command. It has no index, which PDFium rebuilds. */
function bloatedPdf(pages, command, mib) {
  const deflated = (text) => deflateRawSync(text, { finishFlush: constants.Z_FULL_FLUSH }).toString("latin1");
  const stream = `\x78\x9c${deflated("BT 9 9 Td (words) Tj ET ")}${deflated(Buffer.alloc(MIB, command)).repeat(mib)}\x03\0`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/MediaBox[0 0 99 99]/Count ${pages}/Kids[${Array.from({ length: pages }, (_, n) => `${n + 4} 0 R`).join(" ")}]>>`,
    `<</Filter/FlateDecode/Length ${stream.length}>>\nstream\n${stream}\nendstream`,
    ...Array(pages).fill("<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"),
  ];
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`, "latin1");
}

const OVERLONG = [
  overlong("A command with no wait of its own", 15, /still running/, (_, chat) => {
    return () => chat.call("BashCommand", { command: "sleep 600" });
  }),
  overlong("A `verify_command`", 45, /still running/, (_, chat) => {
    return () => chat.call("EditFiles", { files: [{ file_path: "a", content: "a" }], verify_command: "sleep 600" });
  }),
  overlong("The syntax checks of one call", 5, /Not parsed/, (_, chat) => {
    const content = "a<b<c(d<\n".repeat(100_000);
    return () => chat.edit(...Array.from({ length: 20 }, (_, n) => ({ file_path: `f${n}.cpp`, content })));
  }),
  overlong("A `git status` that hangs", 2, /state unknown/, (box, chat) => {
    // Git waits for ever to read a list of excludes that is a named pipe.
    box.sh("git init -q slow && mkfifo slow/.git/info/pipe && git -C slow config core.excludesFile .git/info/pipe");
    return () => chat.initialize({ any_workspace_path: box.path("slow"), thread_id: "" });
  }),
  overlong("A slow parse", 2, /over 2 s/, (box, chat) => {
    const path = box.put("a.cpp", "a<b<c(d<\n".repeat(200_000));
    return () => chat.call("CodeMap", { operation: "outline", path });
  }),
  overlong("An outline of many slow files", 15, /^pending = /m, (box, chat) => {
    for (let n = 0; n < 100; n++) box.put(`f${n}.cpp`, `int f${n};\n${"a<b<c(d<\n".repeat(100_000)}`);
    return () => chat.call("CodeMap", { operation: "outline", path: box.ws });
  }),
  overlong("A slow search", 10, /time|skipped = /, (box, chat) => {
    const letters = crypto
      .getRandomValues(new Uint8Array(8 * MIB))
      .map((byte, at) => (at % 4000 ? 97 + (byte & 1) : 10));
    for (let n = 0; n < 8; n++) box.put(`f${n}.txt`, letters);
    return () => chat.call("Search", { pattern: "a[ab]{500}[^ab]{2}" });
  }),
  overlong("A slow drawing", 10, /10 s/, (box, chat) => {
    const shapes = '<rect width="2000" height="2000" filter="url(#a)"/>'.repeat(300);
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="2000" height="2000"><filter id="a"><feTurbulence baseFrequency=".1" numOctaves="9"/></filter>${shapes}</svg>`;
    return () => chat.call("ReadImage", { file_path: box.put("a.svg", svg) });
  }),
  overlong("A slow PDF", 30, /Time ran out after page/, (box, chat) => {
    return () => chat.read(`${box.put("a.pdf", bloatedPdf(5000, "q Q ", 4))}:1-3`);
  }),
  overlong(
    "A PDF that draws more than fits in 2 GiB",
    30,
    /of memory|took over 30 s|it is damaged/,
    (box, chat) => () => chat.read(box.put("a.pdf", bloatedPdf(1, "0 0 1 1 re f    ", 600))),
    CONVERTER_CAP_MB,
  ),
  overlong(
    "A `wait_for` that backtracks",
    1,
    /done/,
    (_, chat) => () =>
      chat.run("printf '%0100000d!\\n' 0; sleep 0.2; echo done; sleep 600", { wait_for: "0+[xy]|done" }),
  ),
];

/** Each gets something from the server, and gives a function that tells whether that still works. */
const LIFETIMES = {
  "A sign-in after 10 minutes": [
    HOUR / 6,
    async (client, _, box) => {
      const { id } = await client.ask();
      return async () => (await box.cli("approve", id)).code === 0;
    },
  ],
  "A code after 5 minutes": [
    HOUR / 12,
    async (client) => {
      const code = await client.code();
      return async () => (await client.redeem(code)).status === 200;
    },
  ],
  "An access token after an hour": [
    HOUR,
    async (client, server) => {
      const { access_token } = await client.signIn();
      return () => server.admits(access_token);
    },
  ],
  "An unused grant after 90 days": [
    90 * 24 * HOUR,
    async (client) => {
      const { refresh_token } = await client.signIn();
      return async () => (await client.refresh(refresh_token)).status === 200;
    },
  ],
};

const OAUTH = Object.entries(LIFETIMES).map(([title, [lifetime, obtain]]) => ({
  title,
  async run(box) {
    const server = await serveOAuth(box, [], { tunnel: null, publicUrl: "https://mcp.example" });
    for (const offset of [-20_000, 1000]) {
      const works = await obtain(await server.register(), server, box);
      age(box, lifetime + offset);
      assert.equal(await works(), offset < 0, `${offset} ms from its end`);
    }
    return "good 20 s before, refused 1 s after";
  },
}));

export const DEADLINES = [...OVERLONG, ...OAUTH];
