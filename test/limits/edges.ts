// The limits that one call can pass. `ready(box, chat, extra)` sets up an input that is `extra` units over the limit,
// and gives the call that sends it. `done` holds after that call at the limit, and `names` matches the refusal past it.
import { readdirSync } from "node:fs";
import { png, pngOf } from "../image/pictures.ts";

const MIB = 2 ** 20;

/** `head`, then lines of comment up to exactly `bytes`. */
const padded = (head, bytes) => `${head.padEnd(bytes - 1, `//${" filler".repeat(100)}\n`)}\n`;

/** The most that a server may hold while it refuses. */
export const REFUSAL_CAP_MB = 300;

export const EDGES = [
  {
    title: "A request of 32 MiB",
    names: /32 MiB/,
    ready(box, chat, extra) {
      // At the limit, this leaves room for the rest of the message. test/protocol tries the exact byte.
      const content = "x".repeat(extra ? 32 * MIB : 32 * MIB - 300);
      return () => chat.edit({ file_path: box.path("new.txt"), content }).catch(({ message }) => ({ text: message }));
    },
    done: (box) => box.has("new.txt"),
  },
  {
    title: "An edit of a 32 MiB file",
    names: /32 MiB/,
    async ready(box, chat, extra) {
      await chat.read(`${box.put("large.txt", padded("old\n", 32 * MIB + extra))}:1-1`);
      return () => chat.edit({ file_path: "large.txt", search: "old", replace: "new" });
    },
    done: (box) => box.get("large.txt").startsWith("new"),
  },
  {
    title: "A command of 1 MiB",
    names: /1 MiB/,
    ready: (_, chat, extra) => () => chat.run("touch ran #".padEnd(MIB + extra, "x")),
    done: (box) => box.has("ran"),
  },
  {
    title: "An edit of 200 files",
    names: /at most 200/,
    ready: (_, chat, extra) => () =>
      chat.edit(...Array.from({ length: 200 + extra }, (_, n) => ({ file_path: `f${n}.txt`, content: `${n}\n` }))),
    done: (box) => readdirSync(box.ws).length > 0,
  },
  {
    title: "An image of 50 MiB",
    names: /50 MiB/,
    ready(box, chat, extra) {
      const picture = png(8, 8, () => 0xff);
      const file_path = box.put("large.png", Buffer.concat([picture], 50 * MIB + extra));
      return () => chat.call("ReadImage", { file_path });
    },
    done: (_, reply) => Boolean(reply.image),
  },
  {
    title: "An image of 64 megapixels",
    names: /64 megapixels/,
    ready(box, chat, extra) {
      const height = 8000 + extra;
      const file_path = box.put("wide.png", pngOf(8000, height, Buffer.alloc(height * (1 + 4 * 8000))));
      return () => chat.call("ReadImage", { file_path });
    },
    done: (_, reply) => Boolean(reply.image),
  },
  {
    title: "An outline of a 2 MiB file",
    names: /2 MiB/,
    ready(box, chat, extra) {
      const path = box.put("large.js", padded("function first() {}\n", 2 * MIB + extra));
      return () => chat.call("CodeMap", { operation: "outline", path });
    },
    done: (_, reply) => reply.text.includes("first()"),
  },
];
