// Limits that are too slow to try in the tests. They have the form of test/limits/edges.ts, and may give a cap of their own.
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { unzipSync, zipSync } from "fflate";
import { changed, fixture } from "../../test/documents/samples.ts";

const MIB = 2 ** 20;
/** The converter's own limit, and a server beside it. */
export const CONVERTER_CAP_MB = 2048 + 768;

const isRead = (_, reply) => !reply.isError;
const reading = (box, chat, name, bytes) => {
  box.put(name, bytes);
  return () => chat.read(`${name}:1-3`);
};

function docxWith(name, size, level) {
  return zipSync({ ...unzipSync(fixture("plan.docx")), [name]: [Buffer.alloc(size, " "), { level }] });
}

const DOCUMENTS = [
  {
    title: "A document of 200 MiB",
    names: /200 MiB/,
    ready(box, chat, extra) {
      const rest = docxWith("word/media/a.png", 0, 0).length;
      return reading(box, chat, "a.docx", docxWith("word/media/a.png", 200 * MIB - rest + extra, 0));
    },
  },
  {
    title: "An archive that unpacks to 256 MiB",
    names: /256 MiB/,
    ready(box, chat, extra) {
      const parts = Object.entries(unzipSync(fixture("plan.docx"))).filter(([name]) => !name.includes("/media/"));
      const rest = parts.reduce((sum, [, part]) => sum + part.length, 0);
      return reading(box, chat, "a.docx", docxWith("customXml/a.xml", 256 * MIB - rest + extra, 1));
    },
  },
  {
    title: "A workbook with 64 MiB of text",
    names: /64 MiB/,
    ready(box, chat, extra) {
      const rows = '<row><c t="s"><v>0</v></c></row>'.repeat(extra ? 2098 : 2094);
      const book = changed("book.xlsx", {
        "xl/sharedStrings.xml": (xml) => xml.replace(/<t>[^<]*/, `<t>${"word ".repeat(6400).trimEnd()}`),
        "xl/worksheets/sheet1.xml": (xml) => xml.replace(/(?<=<sheetData>).*(?=<\/sheetData>)/s, rows),
      });
      return reading(box, chat, "a.xlsx", book);
    },
  },
].map((edge) => ({ ...edge, done: isRead, capMb: CONVERTER_CAP_MB }));

export function makeFiles(folder, count) {
  // A folder counts as a path too.
  for (let made = 0; made < count; made++) {
    const inner = `${folder}/d${Math.floor(made / 1000)}`;
    if (made % 1000) writeFileSync(`${inner}/f${made}`, "");
    else mkdirSync(inner, { recursive: true });
  }
}

function sparse(box, name, size) {
  truncateSync(box.put(name, "old"), size);
  return box.path(name);
}

async function toItsEnd(chat, command) {
  let reply = await chat.run(command);
  while (reply.field("status") === "still running") reply = await chat.shell({ status_check: true });
  return reply;
}

const removal = (fill) => ({
  names: /approval_id/,
  ready(box, chat, extra) {
    fill(box, `${box.home}/old`, extra);
    return () => toItsEnd(chat, `rm -r ${box.home}/old`);
  },
  done: (box, reply) => !box.has(`${box.home}/old`) && Boolean(reply.field("undo_id")),
  refusalMb: 1024,
});

const NOT_COVERED = /does not cover all of this workspace: (?!Belay is still saving)/;

const UNDO = [
  {
    title: "Removing a named folder of 100,000 paths",
    ...removal((_, folder, extra) => makeFiles(folder, 100_000 + extra)),
  },
  {
    title: "Removing a named folder of 2 GiB",
    ...removal((box, folder, extra) => {
      for (let n = 0; n < 32; n++) sparse(box, `${folder}/f${n}`, 64 * MIB + (n ? 0 : extra));
    }),
  },
  {
    title: "Undoing an unnamed write in place to a file of 100 MiB",
    // A disk that can clone files has no such limit.
    names: /copy|in place/,
    async ready(box, chat, extra) {
      sparse(box, "large", 100 * MIB + extra);
      box.put("change.sh", "printf new | dd of=large conv=notrunc status=none\n");
      await chat.run("touch first");
      const undo_id = (await chat.run("bash change.sh")).field("undo_id");
      return () => chat.call("EditFiles", { undo_id, undo_paths: ["large"] });
    },
    done: (box) => box.get("large").startsWith("old"),
  },
  {
    title: "Undo in a workspace of 600,000 paths",
    names: /too many files/,
    capMb: 1024,
    seconds: 900,
    prepare(box, extra) {
      makeFiles(box.ws, 600_000 + (extra ? 10 : -10));
      box.put("probe.sh", "date +%N >probe\n");
      box.put("change.sh", "rm d7/f7001\n");
    },
    ready: (_, chat) => async () => {
      // A script changes a file until the snapshot is done. Each try costs a scan, during which nothing is saved.
      let probe = await chat.run("bash probe.sh");
      while (/still saving/.test(probe.text)) probe = await Bun.sleep(20_000).then(() => chat.run("bash probe.sh"));
      if (NOT_COVERED.test(probe.text)) return probe;
      const removed = await chat.run("bash change.sh");
      const undo_id = removed.field("undo_id");
      return undo_id && !NOT_COVERED.test(removed.text)
        ? chat.call("EditFiles", { undo_id, undo_paths: ["."] })
        : removed;
    },
    done: (box, reply) => box.has("d7/f7001") && !NOT_COVERED.test(reply.text),
  },
];

const saving = (chat) => () => chat.call("ContextSave", { id: "a", description: "a", relevant_file_globs: ["*.txt"] });
const holds = (text) => (box, reply) => !reply.isError && box.get(reply.field("saved")).includes(text);
const text = (size, end) => `${"some words\n".repeat(size / 11 + 1).slice(0, size - end.length)}${end}`;

const FILES = [
  {
    title: "Typed input of 1 MiB",
    names: /1 MiB/,
    async ready(_, chat, extra) {
      await chat.run(`stty -icanon -echo; echo ready; head -c ${MIB} | wc -c`, { wait_for: "ready" });
      // Enter is typed after it.
      return async () => {
        let reply = await chat.shell({ send_text: "x".repeat(MIB - 1 + extra) });
        // On a busy machine the reader can run dry, and so seem to wait for input, while the rest is on its way.
        while (reply.field("status") && !reply.field("exit code") && !reply.output)
          reply = await chat.shell({ status_check: true });
        return reply;
      };
    },
    done: (_, reply) => reply.output.includes(String(MIB)),
  },
  {
    title: "1,000,000 replacements",
    names: /1,?000,?000/,
    async ready(box, chat, extra) {
      await chat.read(`${box.put("a.txt", "old\n".repeat(1_000_000 + extra))}:1-1`);
      return () => chat.edit({ file_path: "a.txt", search: "old", replace: "new", replace_all: true });
    },
    done: (box) => !box.get("a.txt").includes("old"),
  },
  {
    title: "A key of 8 MiB of JSON",
    names: /8 MiB/,
    ready(box, chat, extra) {
      box.put(
        "a.json",
        `{"list": [\n${'{"id": 12345, "name": "some words"},\n'.repeat(226_000)}0],\n"last": 1}`.padEnd(
          8 * MIB + extra,
        ),
      );
      return () => chat.read("a.json#last");
    },
    done: isRead,
  },
  {
    title: "A syntax check of 2 MiB",
    names: /not checked|unchecked|2 MiB/,
    ready: (_, chat, extra) => () =>
      chat.edit({ file_path: "a.json", content: `[${'"some words",\n'.repeat(149_000)}}`.padEnd(2 * MIB + extra) }),
    done: (_, reply) => /syntax error/.test(reply.text),
  },
  {
    title: "A search of a line of 32 MiB",
    names: /skipped = /,
    refusalMb: 512,
    ready(box, chat, extra) {
      box.put("a.txt", `first\n${"needle ".padEnd(32 * MIB - 1 + extra * 2, "x")}\nlast\n`);
      return () => chat.call("Search", { pattern: "needle" });
    },
    done: (_, reply) => reply.text.includes("a.txt:2: needle"),
  },
  {
    title: "A saved task with a file of 8 MiB",
    names: /8 MiB|large/,
    ready(box, chat, extra) {
      box.put("a.txt", text(8 * MIB + extra, "the end\n"));
      return saving(chat);
    },
    done: holds("the end"),
  },
  {
    title: "A saved task of 64 MiB",
    names: /64 MiB/,
    refusalMb: 1024,
    ready(box, chat, extra) {
      for (let n = 0; n < 16; n++) box.put(`${n}.txt`, text(4 * MIB + (extra ? 1 : -1000), "the end\n"));
      return saving(chat);
    },
    done: (box, reply) => !reply.isError && box.get(reply.field("saved")).split("the end").length === 17,
  },
  {
    title: "A saved task of 10,000 files",
    names: /10,?000/,
    ready(box, chat, extra) {
      for (let n = 0; n < 10_000 + extra; n++) box.put(`${n}.txt`, "the end\n");
      return saving(chat);
    },
    done: (_, reply) => !reply.isError && !/10,?000 (files|matches)[^.]*(most|limit|first)/.test(reply.text),
  },
  {
    title: "A review of a file of 8 MiB",
    names: /too large/,
    refusalMb: 512,
    async ready(box, chat, extra) {
      box.put("a.txt", text(8 * MIB + extra, "\nold end\n"));
      await chat.run("sed -i 's/old end/new end/' a.txt");
      return () => chat.call("Review", { path: "a.txt" });
    },
    done: (_, reply) => reply.text.includes("+new end"),
  },
  {
    title: "A saved task with a diff of 8 MiB",
    names: /diff is not saved whole/,
    refusalMb: 512,
    ready(box, chat, extra) {
      box.sh("git init -q && touch a.log && git add a.log && git commit -qm first");
      // Each line of 11 bytes gains a plus sign.
      box.put("a.log", text(Math.floor(((8 * MIB + (extra ? 1000 : -1000)) * 11) / 12), "\nthe end\n"));
      return saving(chat);
    },
    done: holds("+the end"),
  },
];

export const SLOW_EDGES = [...FILES, ...DOCUMENTS, ...UNDO];
