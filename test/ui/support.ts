import { afterAll, afterEach, expect } from "bun:test";
import { testWith, until } from "../support/checks.ts";
import { launchBrowser, startUi } from "./browser.ts";

export const browserTest = testWith("chromium");

/** Call it once in a file. Its tests share one browser, and fail if a page had a fault. */
export function useBrowser() {
  let launched = null;
  const pages = [];
  afterEach(async () => {
    const faults = pages.flatMap((page) => page.faults);
    await Promise.all(pages.splice(0).map((page) => page.context().close()));
    expect(faults).toEqual([]);
  }, 120_000);
  afterAll(async () => (await launched)?.close(), 120_000);

  async function open(address, options) {
    launched ??= launchBrowser();
    pages.push(await (await launched).open(address, options));
    return pages.at(-1);
  }

  async function openPage(box, options) {
    const ui = await startUi(box);
    return { ui, page: await open(ui.address, options) };
  }
  return { open, openPage };
}

/** Waits until what `locator` finds holds the text. */
export async function sees(locator, text) {
  const shown = async () => (await locator.allTextContents()).join("\n").replaceAll("\u00a0", " ");
  await until(text, async () => (text.test ? text.test(await shown()) : (await shown()).includes(text))).catch(
    async (error) => {
      throw new Error(`${error.message}\nShown: ${await shown()}`);
    },
  );
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Markup that would show a dialog, and so fail the test, if it were ever taken for more than text. */
export const MARKUP = "<img src=x onerror=alert(1)>";

export const TOKEN = `ghp_${"k3Jd9sLq0Zx7Vb2Nm5Tr8Wy1Ue4Ia6Op3Cf0"}`;

/** Held under default settings. It only appends to a file in the workspace. */
export const heldCall = (chat, word) => chat.run(`echo ${word} >> ran.txt`, { unprotected: true });
