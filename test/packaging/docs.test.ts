import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../../packaging/project.ts";
import { referencePages } from "../../packaging/reference.ts";

const textOf = (path) => readFileSync(join(root, path), "utf8");

test("the references say what the code says", async () => {
  for (const [path, text] of Object.entries(await referencePages())) {
    expect(textOf(path), `${path} is out of date: bun run docs`).toBe(text);
  }
});

test("links between the pages lead to a file, and to a heading in it", () => {
  const anchors = (path) =>
    [...textOf(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", ...new Bun.Glob("docs/*.md").scanSync(root)].flatMap((page) =>
    [
      ...textOf(page)
        .replace(/```[\s\S]*?```|`.*?`/g, "")
        .matchAll(/\]\(([^):#]*)(?:#([^)]+))?\)/g),
    ]
      .map(([, file, anchor]) => ({ page, target: file ? join(dirname(page), file) : page, anchor }))
      .filter(({ target, anchor }) => !existsSync(join(root, target)) || (anchor && !anchors(target).includes(anchor))),
  );
  expect(broken).toEqual([]);
});
