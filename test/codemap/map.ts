// What the tests of CodeMap share.
import { makeBox } from "../support/box.ts";
import { ok } from "../support/checks.ts";

/** The `path:line` of each row. */
export const placesIn = ({ text }) => [...text.matchAll(/^(.+?:\d+): /gm)].map(([, place]) => place);

/** The files that a folder's outline shows, in order. */
export const filesIn = ({ text }) => text.split("\n").filter((line) => /^[\w./-]+$/.test(line));

export function withMap(chat) {
  const map = (args = {}) => chat.call("CodeMap", args);
  return Object.assign(chat, {
    map,
    outline: async (args) => ok(await map({ operation: "outline", ...args })),
    /** Its text leaves out the line that says how the name was matched, which `field` still gives. */
    async ask(operation, name, args) {
      const reply = ok(await map({ operation, name, ...args }));
      return { ...reply, text: reply.text.replace(/\nmatched = .*/, "") };
    },
    /** Every page of an answer. */
    async pages(args) {
      const pages = [ok(await map(args))];
      while (pages.at(-1).field("cursor")) pages.push(ok(await map({ cursor: pages.at(-1).field("cursor") })));
      return pages;
    },
  });
}

/** A server on a workspace with these files. */
export async function openMap(files, flags = [], options = {}) {
  const box = makeBox();
  for (const [name, text] of Object.entries(files)) box.put(name, text);
  return { box, chat: withMap(await box.serve(["--no-checkpoints", ...flags], options)) };
}

export const filesOf = (count, entryOf) => Object.fromEntries(Array.from({ length: count }, (_, n) => entryOf(n)));
