// The owner's page in Chromium: opening it with a long history, and a diff of very many files.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { makeBox } from "../../test/support/box.ts";
import { launchBrowser, startUi } from "../../test/ui/browser.ts";
import { figure, inTurn, median, timed } from "../measure.ts";

const ENTRIES = 10_000;
const REAL_CHANGES = 200;
const FILES = 5000;

async function run(chat, command) {
  const reply = await chat.run(command, { wait_for_seconds: 100 });
  if (reply.field("exit code") !== "0") throw new Error(reply.text);
}

/** The older entries are copies of a real one, each with its own time and text. The newest changed files. */
async function makeHistory(box, chat) {
  await run(chat, "true");
  const log = join(box.home, ".local/state/belay/activity.jsonl");
  const real = JSON.parse(readFileSync(log, "utf8").trimEnd().split("\n").at(-1));
  const copy = (_, n) => ({
    ...real,
    commandId: undefined,
    time: new Date().toISOString(),
    text: `npm test -- case-${n}`,
  });
  const copies = Array.from({ length: ENTRIES - REAL_CHANGES }, copy);
  appendFileSync(log, copies.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  for (let n = 0; n < REAL_CHANGES; n++) await run(chat, `echo ${n} >> notes-${n % 20}.txt`);
}

/** Resolves, by the page's own clock, once the element has been drawn. */
const drawn = (page, selector) =>
  page.evaluate(async (wanted) => {
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  }, selector);

export async function* suite() {
  const box = makeBox();
  const browser = await launchBrowser();
  try {
    const chat = await box.open();
    await makeHistory(box, chat);
    // Each round has a new `belay ui` and an empty browser cache.
    async function openPage() {
      const ui = await startUi(box);
      const page = await browser.open(ui.address);
      const elapsed = await drawn(page, ".entry");
      if ((await ui.ask("timeline")).total < ENTRIES) throw new Error("The timeline lacks entries.");
      await page.context().close();
      await ui.stop();
      return elapsed;
    }
    const { Belay } = await inTurn({ Belay: openPage }, { rounds: 5 });
    yield figure("Open the page with 10,000 entries", median(Belay), "ms", 1000);

    const source = (n) =>
      Array.from({ length: 30 }, (_, line) => `export const old${line} = sum(${n}, "${line}");\n`).join("");
    for (let n = 0; n < FILES; n++) box.put(`src/${n % 50}/file-${n}.ts`, source(n));
    await run(chat, "find src -name '*.ts' -exec sed -i 's/old1/new1/' {} +");
    const page = await browser.open((await startUi(box)).address);
    await drawn(page, ".entry");
    await page.evaluate(() => {
      window.tasks = [];
      new PerformanceObserver((list) => window.tasks.push(...list.getEntries())).observe({ type: "longtask" });
    });
    const [shown] = await timed(async () => {
      await page.locator(".entry").first().click();
      await drawn(page, ".diff");
    });
    await page.locator(".files > .toolbar", { hasText: "5,000 files changed" }).waitFor();
    yield figure("Show the first diff of 5,000 changed files", shown, "ms");

    // These are plain selectors, since Playwright's searches by role or label would be the longest tasks themselves.
    while ((await page.locator(".file").count()) < 400) {
      await page.locator(".detail").evaluate((detail) => detail.scrollBy(0, 3000));
      await drawn(page, ".file");
    }
    await page.locator("input").pressSequentially("file-4999");
    await page.locator(".diff", { hasText: "sum(4999" }).waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.press("u");
    await drawn(page, ".plan");
    // The browser reports only tasks of over 50 ms.
    const longest = await page.evaluate(() => Math.max(50, ...window.tasks.map(({ duration }) => duration)));
    yield figure("Longest freeze while 5,000 files are shown, scrolled, filtered and previewed", longest, "ms", 200);
  } finally {
    await browser.close();
  }
}
