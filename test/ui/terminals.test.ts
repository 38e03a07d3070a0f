// Live terminals on the page, and the frames that they are drawn from.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { createRedactor, NO_REDACTOR } from "../../src/secrets/redact.ts";
import { createEmulator, rowsAsText, written } from "../../src/shell/output/xterm.ts";
import { frameOf } from "../../src/ui/frame.ts";
import { attached } from "../durable/person.ts";
import { started } from "../shell/shells.ts";
import { makeBox } from "../support/box.ts";
import { ok, seeded, until } from "../support/checks.ts";
import { browserTest, button, MARKUP, sees, TOKEN, useBrowser } from "./support.ts";

const { openPage } = useBrowser();

const screen = (page) => page.locator(".xterm-rows > div");

async function emulated(bytes, columns = 20) {
  const terminal = await createEmulator({ columns, rows: 6 }, 500);
  await written(terminal, bytes);
  return terminal;
}

const textOf = (terminal) => rowsAsText(terminal, 0, terminal.buffer.active.length).replace(/ +$/gm, "").trim();

test("a frame shows the same text and cursor at another width, and holds none of a program's own sequences", async () => {
  const others = ["\x1b]8;;https://other.example\x07", "\x1b]52;c;aGk=\x07", "\x1b[6n", "\x1b[c", "\x1b]0;title\x07"];
  const piece = fc.constantFrom(
    "word",
    "a longer run of words",
    "é",
    "\r\n",
    "\x1b[31m",
    "\x1b[38;2;9;99;199m",
    "\x1b[m",
    ...others,
  );
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 40, size: "max" }),
    fc.integer({ min: 5, max: 60 }),
    async (pieces, width) => {
      const source = await emulated(pieces.join(""));
      const { text } = frameOf(source, NO_REDACTOR);
      expect(text.replace(/\x1b(\[(\?(1|1047|2004)[hl]|[\d;]*m|H|[23]J)|[78])/g, "")).not.toContain("\x1b");
      const copy = await emulated(`old\r\n`.repeat(10) + text, width);
      expect(textOf(copy)).toBe(textOf(source));
      // At the very end of a row, xterm cannot restore a cursor that is about to wrap.
      const lastLine = pieces
        .filter((each) => !each.startsWith("\x1b"))
        .join("")
        .split("\n")
        .at(-1);
      if (lastLine.length % width) expect(copy.buffer.active.cursorX).toBe(lastLine.length % width);
    },
  );
  await fc.assert(property, seeded(100));
});

test("a secret is masked however it was drawn", async () => {
  const [start, end] = [TOKEN.slice(0, 10), TOKEN.slice(10)];
  for (const bytes of [
    `日本 ${TOKEN} x`,
    `日本 ${start}\x1b[1;31m${end}\x1b[m x`,
    `\x1b[?1049h日本 ${start}\x1b7\x1b[H\x1b8${end} x`,
  ]) {
    const { text } = frameOf(await emulated(bytes), createRedactor());
    expect(textOf(await emulated(text, 80))).toBe(`日本 ${"•".repeat(TOKEN.length)} x`);
  }
});

browserTest("the main shell is watched and typed into, at its own size and with its secrets hidden", async () => {
  const box = makeBox();
  box.put("payload", `${TOKEN}\n${MARKUP}\n\x1b[38;2;200;100;0mtrue colour\x1b[m\n`);
  const chat = await box.open();
  const size = ok(await chat.run("stty size")).output;
  ok(await chat.run("cat payload"));
  const { page } = await openPage(box);
  await page.getByRole("link", { name: "Terminals" }).click();
  await sees(screen(page), `${"•".repeat(TOKEN.length)}\n${MARKUP}\ntrue colour`);
  await button(page, "Show secrets").click();
  await sees(screen(page), TOKEN);

  ok(await started(chat, 'echo ready; read -r name; echo "hello $name"; stty size'));
  await sees(screen(page), /^ready/m);
  await page.keyboard.press("t");
  await page.keyboard.type("Zoë 123\n");
  await sees(screen(page), `hello Zoë 123\n${size}`);
  expect(ok(await chat.shell({})).output).toContain("hello Zoë 123");

  // A person who attaches does set the size, and a full-screen program is then shown on that grid.
  await attached(box, chat.thread);
  ok(await chat.run("printf '\\e[?1049h\\e[30;1Hlast row'; read -r", { wait_for_seconds: 0 }));
  await sees(screen(page), /^(\s*\n){29}last row\s*$/);
  await page.keyboard.press("Control+]");
  await page.keyboard.press("1");
  await page.locator(".entries").waitFor();
});

browserTest("a background command is stopped, the chat is told, and watching keeps no shell alive", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--ephemeral"]);
  ok(await chat.run("echo first shell"));
  const bg_command_id = ok(await started(chat, "echo ready; sleep 3217", { is_background: true })).field(
    "bg_command_id",
  );
  const { page, ui } = await openPage(box);
  await sees(page.locator(".thread code"), "sleep 3217");
  const [{ id }] = (await ui.ask("projects"))[0].threads[0].running;
  await page.locator(".entry", { hasText: "running" }).click();
  await page.getByRole("link", { name: "Open its terminal" }).click();
  await sees(screen(page), /^ready/m);
  await button(page, "Stop").click();
  await sees(page.locator(".terminal-frame .status"), /has ended|is gone/);
  await until("the command has ended", () => !box.runs("sleep 3217"));
  expect((await chat.shell({ bg_command_id })).text).toContain("The user stopped `echo ready; sleep 3217`");
  expect(await (await ui.post("stop", { threadId: chat.thread, id })).text()).toContain("already ended");

  await page.getByRole("link", { name: "Main shell" }).click();
  await sees(screen(page), "first shell");
  await box.cli("kill", chat.thread);
  await sees(page.locator(".terminal-frame header"), "Ended");
  ok(await chat.run("echo second shell"));
  await sees(screen(page), "second shell");
  process.kill(chat.pid, "SIGKILL");
  await until("the guardian has ended", () => !box.processes().some(({ command }) => command.includes(" guardian ")));
});
