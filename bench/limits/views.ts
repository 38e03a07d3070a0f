// Limits on what a reply shows or hides. They have the form of test/limits/edges.ts.
import { png } from "../../test/image/pictures.ts";

const MIB = 2 ** 20;
const SECRET = "summer-Garden-42";
const hides = { names: new RegExp(SECRET), done: (_, reply) => reply.text.includes("[REDACTED") };
const line = (length) => `${"ab ".repeat(length).slice(0, length - 4)} end`;

export const VIEW_EDGES = [
  {
    title: "A read of a line of 4,000 characters",
    names: /^1 ab ab/m,
    ready: (box, chat, extra) => () => chat.read(box.put("a.txt", `${line(4000 + extra)}\nlast\n`)),
    done: (_, reply) => / end$/m.test(reply.text),
  },
  {
    title: "A match in a line of 400 bytes",
    names: /a\.txt:1: /,
    // A cut never leaves out less than four bytes, which one character may take.
    prepare: (box, extra) => box.put("a.txt", `needle${line(394 + 4 * extra)}\n`),
    ready: (_, chat) => () => chat.call("Search", { pattern: "needle" }),
    done: (_, reply) => /needle.* end$/m.test(reply.text),
  },
  {
    title: "A picture of 2,000 pixels a side",
    names: /shown at 2000x/,
    prepare(box, extra) {
      const side = 2000 + extra;
      box.put(
        "a.png",
        png(side, side, () => 0x3366ccff),
      );
    },
    ready: (_, chat) => () => chat.call("ReadImage", { file_path: "a.png" }),
    done: (_, reply) => Boolean(reply.image) && !/shown at/.test(reply.text),
  },
  {
    title: "A tree of 30,000 entries",
    names: /too large to list whole/,
    // The walk looks at its count between folders.
    prepare: (box, extra) => box.sh(`for d in {1..${300 + 3 * extra}}; do mkdir $d; touch $d/{1..99}; done`),
    ready: (box, chat) => () => chat.initialize({ any_workspace_path: box.ws, thread_id: undefined }),
    done: (_, reply) => reply.text.includes("(29700 files"),
  },
  {
    title: "A .env file in the workspace's 300th folder",
    ...hides,
    prepare(box, extra) {
      // The workspace is the first, and folders are taken level by level.
      for (let n = 0; n < 298 + extra; n++) box.put(`d${n}/a`, "");
      box.put("d0/inner/.env", `DB_PASSWORD=${SECRET}\n`);
    },
    ready: (_, chat) => () => chat.run("cut -d= -f2 d0/inner/.e*"),
  },
  {
    title: "A secret cell in a table's first 8 MiB",
    ...hides,
    refusalMb: 512,
    prepare(box, extra) {
      const rows = `ann,,${"x".repeat(94)}\n`.repeat(Math.floor((8 * MIB) / 100) + (extra ? 1 : -1));
      box.put("a.csv", `user,password,note\n${rows}bob,${SECRET},y\n`);
    },
    ready: (_, chat) => () => chat.run("tail -1 a.csv"),
  },
];
