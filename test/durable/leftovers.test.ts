import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { until } from "../support/checks.ts";

test("belay kill removes the socket of a guardian that was killed", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  const socket = `${box.env.XDG_RUNTIME_DIR}/belay/${chat.thread}.sock`;
  const guardian = () => box.processes().find(({ command }) => command.includes(` guardian ${socket} `));
  process.kill(guardian().pid, "SIGKILL");
  await until("the guardian's end", () => !guardian());
  expect(box.has(socket)).toBe(true);
  await box.cli("kill", "--all");
  expect(box.has(socket)).toBe(false);
  expect((await chat.run("echo hi")).output).toBe("hi");
});
