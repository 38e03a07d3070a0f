import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Everything under `root` but `.git`, as path → kind, mode and content. Names are bytes, spelled in Latin-1. */
export function treeOf(root) {
  const tree = {};
  const visit = (name) => {
    const path = Buffer.concat([Buffer.from(root), Buffer.from(name.slice(1), "latin1")]);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[name] = `link ${readlinkSync(path, "latin1")}`;
    else if (stats.isFile()) tree[name] = `file ${mode} ${stats.size} ${Bun.hash(readFileSync(path))}`;
    else if (!stats.isDirectory()) tree[name] = "special";
    else {
      tree[name] = `folder ${mode}`;
      for (const child of readdirSync(path, "latin1")) if (child !== ".git") visit(`${name}/${child}`);
    }
  };
  visit(".");
  return tree;
}
