// The limits on a language server, tried on one that never answers.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { until } from "../../test/support/checks.ts";
import { ownMb } from "./cap.ts";
import { overlong } from "./deadlines.ts";

const MEMORY_MB = 4096;
/** More than two of the server's looks at its language servers. */
const LOOKS_MS = 12_000;

export function rubyServer(box, script) {
  const path = box.put(`${box.dir}/server`, script);
  chmodSync(path, 0o755);
  box.put(
    `${box.home}/.config/belay/servers.json`,
    JSON.stringify({ servers: [{ command: [path], extensions: ["rb"] }] }),
  );
  box.put("a.rb", "class Cart\n  def get; end\nend\nCart.new.get\n");
}

const SILENT = "#!/bin/sh\nexec sleep 600\n";
export const references = (chat) => chat.call("CodeMap", { operation: "references", name: "Cart.get" });

/** It takes a little less than the limit, and more once the file `grow` is there. */
async function memory(box, chat) {
  const take = (mb) => `push @held, "x" x (1 << 20) for 1 .. ${mb};`;
  const wait = `sleep 1 until -e "${box.path("grow")}";`;
  rubyServer(box, `#!/usr/bin/perl\n${take(MEMORY_MB - 128)} ${wait} ${take(256)} sleep 600;\n`);
  const running = () => box.processes().filter(({ command }) => command.startsWith("/usr/bin/perl "));
  await references(chat);
  await until("it has its memory", () => running().some((one) => ownMb(one) > MEMORY_MB - 128));
  await Bun.sleep(LOOKS_MS);
  assert(running().length, "it was ended under the limit");
  box.put("grow", "");
  await until("it is ended", () => !running().length);
  return "kept 128 MB under it, ended 128 MB over it";
}

export const SERVER_LIMITS = [
  { title: `A language server of ${MEMORY_MB} MB`, run: memory, capMb: MEMORY_MB + 768 },
  overlong("A question to a silent language server", 15, /by name .*did not answer/, (box, chat) => {
    rubyServer(box, SILENT);
    return () => references(chat);
  }),
  overlong("A rename by a silent language server", 45, /did not answer/, (box, chat) => {
    rubyServer(box, SILENT);
    return () => chat.edit({ file_path: "a.rb", symbol: "Cart.get", new_name: "price" });
  }),
];
