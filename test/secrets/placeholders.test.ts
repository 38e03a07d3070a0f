// A placeholder must not reach a shell, which would write it over the real value.
import { expect, test } from "bun:test";
import { createRedactor, redact } from "../../src/secrets/redact.ts";
import { redactScript } from "../../src/secrets/scripts.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";

const FILE = "DB_PASSWORD=summer-Garden-42\nPORT=1\n";
const WRITE = `cat > app.conf <<'EOF'\n${redact(FILE)}EOF`;

test("a command, a background command, verify_command and typed text are refused, by any server", async () => {
  const box = makeBox();
  box.put("app.conf", FILE);
  const chat = await box.open();
  ok(await chat.read("app.conf"));
  const other = await box.serve();
  other.thread = chat.thread;
  for (const client of [chat, other]) {
    refused(await client.run(WRITE), /EditFiles/);
    refused(await client.run(WRITE, { is_background: true }), /EditFiles/);
    refused(await client.run("echo DB_PASSWORD=\\[REDACTED:password\\] > app.conf"), /EditFiles/);
    refused(
      await client.call("EditFiles", { files: [{ file_path: "new", content: "a" }], verify_command: WRITE }),
      /EditFiles/,
    );
  }
  await chat.run("read line && echo $line > app.conf", { wait_for_seconds: 0.1 });
  refused(await other.shell({ send_text: "[REDACTED:password]\n" }), /EditFiles/);
  refused(await other.shell({ send_ascii: [...Buffer.from("[REDACTED:password]\n")] }), /EditFiles/);
  expect([box.get("app.conf"), box.has("new")]).toEqual([FILE, false]);
});

test.each([
  ["output", (chat) => chat.run("cat app.conf")],
  ["Initialize", (chat, box) => chat.initialize({ any_workspace_path: box.ws, initial_files_to_read: ["app.conf"] })],
])("a placeholder counts once it was shown in %s", async (_, show) => {
  const box = makeBox();
  box.put("app.conf", FILE);
  const chat = await box.open();
  await show(chat, box);
  refused(await chat.run(WRITE), /EditFiles/);
});

test("a placeholder counts once it was drawn in a picture", async () => {
  const box = makeBox();
  box.put("app.conf", FILE);
  const chat = await box.open();
  await chat.run("until [ -e go ]; do sleep 0.05; done; cat app.conf; touch done; read", { wait_for_seconds: 0.1 });
  box.put("go", "");
  await until("the file is printed", () => box.has("done"));
  const picture = await chat.shell({ screenshot: true });
  expect([Boolean(picture.image), picture.text.includes("REDACTED")]).toEqual([true, false]);
  refused(await chat.shell({ send_text: "[REDACTED:password]" }), /EditFiles/);
});

test("to a thread that was not shown it, a placeholder is plain text", async () => {
  const box = makeBox();
  box.put("app.conf", FILE);
  ok(await (await box.open()).read("app.conf"));
  ok(await (await box.open()).run("echo '[REDACTED:password]' > notes"));
  expect(box.get("notes")).toBe("[REDACTED:password]\n");
});

test("a person who is asked to allow a command sees all that it would run", () => {
  const shown = (script) => redactScript(createRedactor(), script).replaceAll("[REDACTED:password]", "¤");
  expect(shown("DB_PASSWORD=hunter42 shred data")).toBe("DB_PASSWORD=¤ shred data");
  expect(shown("DB_PASSWORD=hunter42;reboot")).toBe("DB_PASSWORD=¤;reboot");
  expect(shown('DB_PASSWORD="a#1!$(reboot)" a')).toBe('DB_PASSWORD="¤$(reboot)" a');
  expect(shown("A_PASS='blue fox; 7' B_PASS=\"red owl 9\" sudo a")).toBe("A_PASS='¤' B_PASS=\"¤\" sudo a");
});
