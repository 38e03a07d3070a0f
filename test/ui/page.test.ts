// The page in Chromium, against real servers and shells.
import { expect } from "bun:test";
import { serveOAuth } from "../http/oauth.ts";
import { ROWS, replace, run, runUnsure } from "../review/support.ts";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, until } from "../support/checks.ts";
import { startUi } from "./browser.ts";
import { browserTest, button, heldCall, MARKUP, sees, TOKEN, useBrowser } from "./support.ts";

const { open, openPage } = useBrowser();

const entry = (page, text) => page.locator(".entry", { hasText: text }).first();
const detail = (page) => page.locator(".detail");
const file = (page, name) => page.locator(".file", { hasText: name });

/** Confirms the preview that is open, and waits for the result. */
async function confirmUndo(page, { close = true } = {}) {
  await button(page.getByRole("dialog"), "Undo").click();
  await sees(page.getByRole("dialog").getByRole("heading"), /^Undone$/);
  if (close) await button(page, "Close").click();
}

browserTest("work appears by itself, and is undone by entry, by file and back to a point", async () => {
  const box = makeBox();
  box.put("a.txt", "one\n");
  const { page } = await openPage(box);
  await sees(page.locator(".empty"), "No chat has used Belay yet");

  const chat = await box.open({}, [], { name: "Some Client" });
  ok(await chat.run("echo two > a.txt; echo b > b.txt; echo printed-$((6 * 7))"));
  await sees(page.locator(".thread"), new RegExp(`Some Client.*${chat.thread} · wcgw`));
  await entry(page, "echo two").click();
  await sees(detail(page), "printed-42");
  await sees(file(page, "a.txt").locator('.code[data-sign="-"]'), "one");

  await button(file(page, "b.txt"), "Undo this file").click();
  await sees(page.locator(".plan"), /^removeb\.txt$/);
  expect(box.has("b.txt")).toBe(true);
  await confirmUndo(page, { close: false });
  expect([box.get("a.txt"), box.has("b.txt")]).toEqual(["two\n", false]);
  await button(page, "Undo the undo…").click();
  await sees(page.locator(".plan"), /^bring backb\.txt$/);
  await confirmUndo(page);
  expect(box.get("b.txt")).toBe("b\n");

  ok(await chat.run("echo c > c.txt"));
  await entry(page, "echo c").click();
  await sees(detail(page).locator(".script"), "echo c");
  await button(page, "Undo…").click();
  await confirmUndo(page);
  expect(box.has("c.txt")).toBe(false);
  await sees(page.locator(".summary.undone"), "echo c");

  // The chat works on while the preview is open, so the range has grown by the time of the click.
  await page.locator(".entry", { has: page.locator(".title.command", { hasText: "echo two" }) }).click();
  await sees(detail(page).locator(".script"), "echo two");
  await button(page, "Undo back to here…").click();
  await sees(page.locator(".plan"), "a.txt");
  ok(await chat.run("echo late > late.txt"));
  await button(page.getByRole("dialog"), "Undo").click();
  await sees(page.locator(".plan"), "late.txt");
  expect(box.has("late.txt")).toBe(true);
  await confirmUndo(page);
  expect([box.get("a.txt"), box.has("b.txt"), box.has("late.txt")]).toEqual(["one\n", false, false]);
});

browserTest("of unsure files only the ticked ones are undone, and a conflict is explained", async () => {
  const box = makeBox();
  const chat = await box.open();
  ok(await chat.run("echo 1 > first.txt"));
  ok(await chat.run("echo 2 > first.txt"));
  ok(await chat.run("touch chats.txt mine.txt", { is_background: true, wait_for: "never" }));
  const { page } = await openPage(box);
  await page.locator(".entry", { hasText: "unsure" }).click();
  await button(page, "Undo…").click();
  await sees(page.locator("legend"), "2 unsure files");
  expect(await button(page, "Undo").isDisabled()).toBe(true);
  await page.getByLabel("chats.txt").check();
  await confirmUndo(page);
  expect([box.has("chats.txt"), box.has("mine.txt")]).toEqual([false, true]);

  await entry(page, "echo 1").click();
  await sees(detail(page).locator(".script"), "echo 1");
  await button(page, "Undo…").click();
  await sees(page.getByRole("dialog").getByRole("alert"), "first.txt");
  expect(await button(page, "Undo").isDisabled()).toBe(true);
  await button(page, "Include the later changes…").click();
  await confirmUndo(page);
  expect([box.has("first.txt"), box.has("mine.txt")]).toEqual([false, true]);
});

browserTest("a thread's net diff is undone without another's work, and an unsure file must be ticked", async () => {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const [chat, other] = [await box.open(), await box.open()];
  await replace(chat, "a.txt", "row 3;", "ours");
  await run(other, "sed 's/row 15;/theirs/' a.txt >next; mv next a.txt");
  await runUnsure(chat, "echo maybe >maybe.txt");
  const { page } = await openPage(box);
  await page.locator(".thread", { hasText: chat.thread }).click();
  await sees(page.locator("h1"), chat.thread);
  await page.getByRole("link", { name: "Changes" }).click();
  await sees(page.locator(".changes"), "2 files changed");

  await button(file(page, "maybe.txt"), "Undo this file").click();
  await sees(page.locator("legend"), "1 unsure file");
  await page.getByLabel("maybe.txt").check();
  await confirmUndo(page);
  await sees(page.locator(".changes"), "1 file changed");
  await button(page, "Undo all…").click();
  await sees(page.getByRole("dialog"), /keeps what other chats did.*a\.txt/);
  await confirmUndo(page);
  expect([box.get("a.txt"), box.has("maybe.txt")]).toEqual([ROWS.replace("row 15;", "theirs"), false]);
});

browserTest("the net diff folds lock files, marks git and what is outside, and hides secrets until asked", async () => {
  const box = makeBox();
  box.sh("git init -q && git commit -q --allow-empty -m start");
  const outside = box.put("../home/notes/list.txt", "kept\n");
  const [chat, other] = [await box.open(), await box.open()];
  ok(await chat.run("echo draft > a.txt; echo locked > package-lock.json; git branch topic"));
  ok(await chat.run(`printf 'final\\n%s%s\\n' ${TOKEN.slice(0, 2)} ${TOKEN.slice(2)} > a.txt`));
  ok(await chat.run(`rm '${outside}'`));
  ok(await other.run("mkdir many; for n in $(seq 100 199); do echo row-$n > many/$n.txt; done"));
  box.put("by-hand.txt", "mine\n");
  const { page } = await openPage(box);
  const changes = page.locator(".changes");

  await page.locator(".thread", { hasText: chat.thread }).click();
  await sees(page.locator("h1"), chat.thread);
  await page.getByRole("link", { name: "Changes" }).click();
  await sees(changes.locator(".files > .toolbar"), /^3 files changed/);
  await sees(file(page, "a.txt"), /final.*\[REDACTED/);
  await sees(page.locator(".git"), "branch topic created");
  await sees(file(page, "~/notes/list.txt"), "outside the workspace");
  expect(await changes.textContent()).not.toMatch(/draft|locked|by-hand|ghp_/);
  await file(page, "package-lock.json").getByRole("button", { name: "generated" }).click();
  await sees(changes, "locked");
  await button(changes, "Show secrets").click();
  await sees(changes, TOKEN);
  await page.getByRole("button", { name: "Hide secrets" }).click();
  await sees(changes, "[REDACTED");

  await page.getByRole("link", { name: "All projects" }).click();
  await sees(page.locator("h1"), "All projects");
  await button(page, "All").click();
  await sees(changes, "103 files changed");
  expect(await page.locator(".file").count()).toBeLessThan(100);
  // Scrolling brings the rest, and diffs that are far away make room until they are scrolled back to.
  await sees(changes, "row-100");
  await until("the last file is listed", async () => {
    await changes.evaluate((list) => list.scrollTo(0, list.scrollHeight));
    return (await page.locator(".file").count()) === 103;
  });
  await page.locator(".diff", { hasText: "row-100" }).waitFor({ state: "detached" });
  await file(page, "100.txt").scrollIntoViewIfNeeded();
  await sees(changes, "row-100");
  await page.getByLabel("Filter files").fill("150");
  await sees(changes, "row-150");
  await button(page, "Since…").click();
  await page.getByLabel("Since", { exact: true }).fill("2999-01-01T00:00");
  await sees(changes, "No changes");
});

browserTest("held calls show in the title, and are allowed once, denied, or allowed for the thread", async () => {
  const box = makeBox();
  const chat = await box.open();
  const { page } = await openPage(box);
  async function answer(word, choice) {
    refused(await heldCall(chat, word), /approval_id/);
    await sees(page.locator(".question pre"), `echo ${word} >> ran.txt`);
    await sees(page.locator(".question footer"), /Held because: \S/);
    await sees(page.locator("title"), "(1) Waiting");
    await button(page, choice).click();
    await page.locator(".question").waitFor({ state: "detached" });
    await sees(page.locator("title"), /^All projects/);
  }
  await answer("once", "Allow once");
  ok(await heldCall(chat, "once"));
  await answer("denied", "Deny");
  refused(await heldCall(chat, "denied"), /The user denied/);
  await answer("thread", "Allow for the thread");
  ok(await heldCall(chat, "thread"));
  ok(await heldCall(chat, "later"));
  expect(box.get("ran.txt")).toBe("once\nthread\nlater\n");
});

browserTest("names, commands, output and diffs stay text, and nothing in them is hidden", async () => {
  const box = makeBox();
  box.put(`${MARKUP}/payload`, `${MARKUP}\n</pre></script><a href="//other.example">\u202elink</a>\n`);
  const chat = await box.open({ any_workspace_path: box.path(MARKUP) }, [], { name: MARKUP });
  ok(await chat.run(`cat payload | tee '${MARKUP}.html' $'two\\nlines\\xe2\\x80\\xae.txt'`));
  refused(await heldCall(chat, `'${MARKUP}\u202e'`), /approval_id/);
  const { page } = await openPage(box);
  await entry(page, "cat payload").click();
  await sees(page.locator(".thread .name"), MARKUP);
  await sees(page.locator(".question pre"), `${MARKUP}\\u{202e}`);
  await sees(page.locator(".output"), MARKUP);
  await sees(page.locator(".file .path"), `${MARKUP}.html\ntwo\\nlines\\u{202e}.txt`);
  await sees(
    file(page, ".html").locator(".code"),
    `${MARKUP}\n</pre></script><a href="//other.example">\\u{202e}link</a>`,
  );
  expect(await page.locator('img[src="x"], a[href*="other"]').count()).toBe(0);
  expect(await page.locator("body").textContent()).not.toContain("\u202e");
});

browserTest(
  "it outlasts a reload and a server, stores no key, and says what to do when `belay ui` restarts",
  async () => {
    const box = makeBox();
    const chat = await box.open();
    ok(await chat.run("echo before"));
    const { page, ui } = await openPage(box);
    await entry(page, "echo before").click();
    await sees(page.locator(".sidebar header"), "live");
    await page.reload();
    await sees(detail(page).locator(".output"), "before");
    const stored = () => JSON.stringify([location.href, document.cookie, { ...localStorage }, { ...sessionStorage }]);
    expect(await page.evaluate(stored)).toMatch(/^\["[^"]+#entry=[^"&]+","",{},{}\]$/);

    process.kill(chat.pid, "SIGKILL");
    ok(await (await box.serve()).run("echo after", { thread_id: chat.thread }));
    await sees(page.locator(".entry"), "echo after");

    await ui.stop();
    await sees(page.getByRole("alert"), "Start it again");
    const again = await startUi(box, { flags: ["--no-open", "--port", ui.port] });
    await sees(page.getByRole("alert"), "Open the address that it printed");
    await page.goto(again.address);
    await sees(page.locator(".sidebar header"), "live");
    await sees(page.locator(".entry"), "echo after");
    expect(page.url()).not.toContain(again.key);
    for (const address of [ui.address, ui.origin]) await sees((await open(address)).locator(".empty"), "needs its key");
  },
);

browserTest("it works by keyboard alone, in the dark and at a phone's width", async () => {
  const box = makeBox();
  const chat = await box.open();
  box.put(
    "long.txt",
    numbered(3, () => "wide ".repeat(60)),
  );
  ok(await chat.run("cp long.txt a-file-with-a-very-long-name-that-does-not-fit-on-one-line-of-a-phone.txt"));
  ok(await chat.run("echo newest"));
  const { page } = await openPage(box, { viewport: { width: 375, height: 700 }, colorScheme: "dark" });
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const overflowing = () =>
    page.evaluate(
      () =>
        [...document.querySelectorAll("html, main, .entries, .detail, .changes")].filter(
          (each) => each.scrollWidth > each.clientWidth,
        ).length,
    );
  await sees(page.locator(".entry"), "echo newest");
  await sees(page.locator(".sidebar header"), "live");
  expect([await ground(), await overflowing()]).toEqual(["rgb(20, 23, 30)", 0]);

  await page.keyboard.press("j");
  await sees(detail(page).locator(".script"), "echo newest");
  await page.keyboard.press("j");
  await sees(detail(page).locator(".diff"), "wide wide");
  expect([await page.locator(".entries").isVisible(), await overflowing()]).toEqual([false, 0]);
  await page.keyboard.press("u");
  await sees(page.locator(".plan"), "remove");
  await page.locator("button:focus", { hasText: "Cancel" }).waitFor();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await until("the file is gone", () => box.sh("ls") === "long.txt\n");
  await page.locator("button:focus", { hasText: "Close" }).waitFor();
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await page.locator(".entries").waitFor();
  await page.keyboard.press("2");
  await page.locator(".changes .empty").waitFor();
  await page.keyboard.press("?");
  await sees(page.getByRole("dialog"), "Leave the terminal");
  await page.emulateMedia({ colorScheme: "light" });
  expect(await ground()).toBe("rgb(255, 255, 255)");
});

browserTest("a client's sign-in is allowed with a lower mode or denied, and its grant is revoked", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register({ client_name: MARKUP });
  const [wanted, unwanted] = [await client.ask(), await client.ask({ state: "other" })];
  const { page } = await openPage(box);
  await sees(page.locator("title"), "(2) Waiting");
  await page.getByRole("link", { name: "Review" }).click();
  const signIn = ({ id }) => page.locator(".question", { hasText: id });
  await sees(signIn(wanted), `${MARKUP}Redirects to127.0.0.1:9`);

  await button(signIn(unwanted), "Deny").click();
  await signIn(unwanted).waitFor({ state: "detached" });
  expect((await server.visit(unwanted.url)).sentTo.searchParams.get("error")).toBe("access_denied");
  await button(signIn(wanted), "Deny").click({ trial: true });
  expect(await button(signIn(wanted), "Allow").isDisabled()).toBe(true);
  await signIn(wanted).getByRole("checkbox").check();
  await signIn(wanted).getByRole("combobox").selectOption("architect");
  await button(signIn(wanted), "Allow").click();
  await signIn(wanted).waitFor({ state: "detached" });
  const { access_token } = await client.redeem((await server.visit(wanted.url)).sentTo.searchParams.get("code"));
  expect(await server.admits(access_token)).toBe(true);

  await sees(page.locator(".grant"), `${MARKUP} architect at most`);
  await button(page, "Revoke…").click();
  await button(page, "Revoke now").click();
  await sees(page.locator(".empty"), "No client has signed in");
  expect(await server.admits(access_token)).toBe(false);
});
