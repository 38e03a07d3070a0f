// What the tests of Search share.
import { makeBox } from "../support/box.ts";
import { ok } from "../support/checks.ts";

/** The `path:line` of each matching row. A path with a control character is shown in quotes. */
export const placesIn = ({ text }) =>
  [...text.matchAll(/^([^:\n]+):(\d+): /gm)].map(
    ([, path, line]) => `${path[0] === '"' ? JSON.parse(path) : path}:${line}`,
  );

export async function openSearch(files, flags = [], options = {}) {
  const box = makeBox();
  box.sh("git init -q");
  for (const [name, text] of Object.entries(files)) box.put(name, text);
  const chat = await box.open({}, ["--no-checkpoints", ...flags], options);
  const search = async (args) => ok(await chat.call("Search", typeof args === "string" ? { pattern: args } : args));
  async function pages(args) {
    const all = [await search(args)];
    while (all.at(-1).field("cursor")) all.push(await search({ cursor: all.at(-1).field("cursor") }));
    return all;
  }
  return { box, chat, search, pages };
}
