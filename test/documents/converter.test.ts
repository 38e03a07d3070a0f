import { expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { pdfText } from "../../src/files/documents/pdf-text.ts";
import { ok, refused, until } from "../support/checks.ts";
import { lines, longPdf, openWith, pdf } from "./samples.ts";

const converters = (box) => box.processes().filter(({ command }) => / convert \d+/.test(command));

test("a conversion stops at its deadline and at its memory cap, and the server goes on", async () => {
  for (const [env, cause] of [
    [{ BELAY_CONVERT_MS: "1" }, /took over 0\.001 s and was stopped/],
    [{ BELAY_CONVERT_MEMORY: String(2 ** 20) }, /needs over 1 MiB of memory/],
  ]) {
    const { box, chat } = await openWith({ "a.pdf": longPdf(1000), "a.txt": "text\n" }, { env });
    refused(await chat.read("a.pdf"), cause);
    ok(await chat.read("a.txt"));
    await until("the converter has ended", () => !converters(box).length);
  }
});

test("a file over the limit is refused before a converter starts", async () => {
  const { box, chat } = await openWith({ "huge.pdf": "%PDF-1.4\n", "a.txt": "text\n" });
  truncateSync(box.path("huge.pdf"), 201 * 2 ** 20);
  refused(await chat.read("huge.pdf"), /over 200 MiB/);
  expect(converters(box)).toEqual([]);
});

test("one converter serves many documents, is replaced if it dies, and ends with a server that is killed", async () => {
  const files = {
    "a.pdf": pdf([lines("a")]),
    "b.pdf": pdf([lines("b")]),
    "c.pdf": pdf([lines("c")]),
    "long.pdf": longPdf(3000),
  };
  const { box, chat } = await openWith(files);
  ok(await chat.read("a.pdf"));
  const [{ pid }] = converters(box);
  ok(await chat.read("b.pdf"));
  expect(converters(box).map((found) => found.pid)).toEqual([pid]);
  process.kill(pid, "SIGKILL");
  await until("another converter answers", async () => !(await chat.read("c.pdf")).isError);
  const reading = chat.read("long.pdf").catch(() => "closed");
  await chat.client.ping();
  process.kill(chat.pid, "SIGKILL");
  expect(await reading).toBe("closed");
  await until("the converter has ended", () => !converters(box).length);
});

test("a PDF that runs out of time gives its first pages, and marks the others", async () => {
  const bytes = Buffer.from(pdf([lines("one"), lines("two"), lines("three")]));
  expect(await pdfText(bytes, 0)).toMatchObject({
    text: "[page 1]\none\n[page 2: not read]\n[page 3: not read]\n",
    caveat: expect.stringContaining("after page 1"),
    isPartial: true,
  });
});
