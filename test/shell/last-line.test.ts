import { expect } from "bun:test";
import { makeBox } from "../support/box.ts";
import { testWith, until } from "../support/checks.ts";

testWith("node")("the notice of a crashed background command gives its error, and not the stack trace", async () => {
  const box = makeBox();
  const go = `${box.dir}/go`;
  box.put("crash.js", "null.port");
  const chat = await box.open();
  const command = `until [ -e ${go} ]; do sleep 0.02; done; node crash.js`;
  await chat.shell({ command, is_background: true, wait_for_seconds: 0 });
  box.put(go, "");
  let notice = "";
  await until("the notice", async () => {
    notice = (await chat.read("crash.js")).field("notice");
    return notice;
  });
  expect(notice).toContain("Last line: TypeError: Cannot read");
});
