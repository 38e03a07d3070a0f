// Takes the README's picture of the owner's page, after a real session with the built executable: bun run picture
import { dirname, join } from "node:path";
import { makeBox } from "../test/support/box.ts";
import { launchBrowser, startUi } from "../test/ui/browser.ts";
import { playScene } from "../test/ui/scene.ts";
import { root } from "./project.ts";

const box = makeBox();
box.env.PATH += `:${dirname(Bun.which("node"))}`;
const browser = await launchBrowser();
try {
  await playScene(box);
  const { address } = await startUi(box);
  const page = await browser.open(address, { viewport: { width: 1240, height: 812 }, deviceScaleFactor: 1.25 });
  await page.getByRole("link", { name: "shop", exact: true }).click();
  await page.getByRole("heading", { name: "~/shop", level: 1 }).waitFor();
  await page.locator(".entry", { has: page.locator(".title.edit") }).click();
  await page.locator(".diff").nth(1).waitFor();
  await page.getByRole("button", { name: "Allow once" }).click({ trial: true });
  await page.mouse.move(0, 0);
  if ((await page.locator("body").innerText()).includes(box.dir))
    throw new Error("The page shows this machine's path.");
  const small = await new Bun.Image(await page.screenshot()).png({ compressionLevel: 9 }).bytes();
  await Bun.write(join(root, "docs/page.png"), small);
} finally {
  await browser.close();
  await box.close();
}
