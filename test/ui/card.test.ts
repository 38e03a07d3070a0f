// Review's card in Chromium, hosted by AppBridge, against a real server.
import { expect } from "bun:test";
import { join } from "node:path";
import { CARD_CLIENT } from "../review/support.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { browserTest, button, heldCall, MARKUP, sees, TOKEN, useBrowser } from "./support.ts";

const { open } = useBrowser();

async function showCard(chat, args = {}) {
  const { client } = chat;
  const { tools } = await client.listTools();
  const uri = tools.find(({ name }) => name === "Review")._meta.ui.resourceUri;
  const html = (await client.readResource({ uri })).contents[0].text;
  const result = await client.callTool({ name: "Review", arguments: { thread_id: chat.thread, ...args } });
  const { outputs } = await Bun.build({ entrypoints: [join(import.meta.dir, "chat-host.ts")], format: "iife" });
  const page = await open("about:blank", { viewport: { width: 720, height: 900 } });
  await page.exposeFunction("callServer", (params) => client.callTool(params));
  await page.addScriptTag({ content: await outputs[0].text() });
  await page.evaluate((card) => window.showCard(card), { html, result, hostContext: { theme: "dark" } });
  return { page, html, card: page.frameLocator("iframe").locator("body") };
}

browserTest("the card shows diffs as text, allows a held call, and undoes after a preview", async () => {
  const box = makeBox();
  box.put("payload", `${MARKUP}\n${TOKEN}\n`);
  const chat = await box.open({}, [], CARD_CLIENT);
  ok(await chat.run(`cp payload '${MARKUP}'`));
  ok(await chat.run("echo b > b.txt"));
  refused(await heldCall(chat, "allowed"), /Review/);
  const { card, html } = await showCard(chat);
  expect(html.length).toBeLessThan(64_000);
  await sees(card.locator(".file .path"), `${MARKUP}\nb.txt`);
  await sees(card.locator(".code"), `${MARKUP}\n[REDACTED`);
  expect(await button(card, "Show secrets").count()).toBe(0);

  await sees(card.locator(".question pre"), "echo allowed >> ran.txt");
  await button(card, "Allow once").click();
  await card.locator(".question").waitFor({ state: "detached" });
  ok(await heldCall(chat, "allowed"));
  await button(card, "Refresh").click();
  await sees(card, "3 files changed");

  await button(card, "Steps").click();
  await button(card.locator(".steps li", { hasText: "echo b" }), "Undo…").click();
  await sees(card.locator(".plan"), /^removeb\.txt$/);
  expect(box.has("b.txt")).toBe(true);
  await button(card, "Undo").click();
  await button(card, "Close").click();
  await sees(card.locator(".summary.undone"), "echo b");
  expect([box.has("b.txt"), box.has("ran.txt")]).toEqual([false, true]);
  expect((await chat.run("true")).text).toContain("The user undid");

  await button(card, "Files").click();
  await button(card, "Undo all…").click();
  await button(card, "Undo").click();
  await button(card, "Close").click();
  await sees(card, "No files changed");
  expect(box.sh("ls")).toBe("payload\n");
});

browserTest("the card follows the host's theme, reports its height, and shows a refusal", async () => {
  const chat = await makeBox().open({}, [], CARD_CLIENT);
  const { page, card } = await showCard(chat, { since: "no-such-time" });
  await sees(card.locator("pre"), "no-such-time");
  const ground = () => card.evaluate((body) => getComputedStyle(body).backgroundColor);
  expect(await ground()).toBe("rgb(20, 23, 30)");
  const setContext = (context) => page.evaluate((next) => window.bridge.setHostContext(next), context);
  await setContext({ theme: "light" });
  await until("it is light", async () => (await ground()) === "rgb(255, 255, 255)");
  await setContext({ theme: "light", styles: { variables: { "--color-background-primary": "rgb(250, 249, 245)" } } });
  await until("it has the host's colour", async () => (await ground()) === "rgb(250, 249, 245)");
  const height = await card.evaluate((body) => Math.ceil(body.getBoundingClientRect().height));
  await page.locator(`iframe[data-height="${height}"]`).waitFor();
  expect(await page.evaluate(() => window.bridge.teardownResource({}))).toEqual({});
});
