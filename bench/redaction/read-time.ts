// Compares the time to read 1,000 lines through two executables, in a workspace that has a .env file.
// Usage: bun bench/redaction/read-time.ts <earlier executable> [source file]. The other is dist/belay.
import { readFileSync } from "node:fs";
import { executable, makeBox } from "../../test/support/box.ts";
import { ok } from "../../test/support/checks.ts";

const [earlier, file = new URL("../../node_modules/commander/lib/command.js", import.meta.url)] = process.argv.slice(2);
const text = `${readFileSync(file, "utf8").split("\n").slice(0, 1000).join("\n")}\n`;

const sides = [];
for (const path of [earlier, executable]) {
  const box = makeBox();
  box.put(".env", "DB_PASSWORD=summer-Garden-42\nAPI_KEY=q7Zr2Lm9Xv4Tb8Kd1Wn6Hy3C\n");
  box.put("src/a.js", text);
  sides.push({ path, box, chat: await box.open({}, [], { argv: [path] }), times: [] });
}

// The two take turns in short bursts, so that a busy machine slows both alike. The first rounds only warm them up.
for (let round = -20; round < 200; round++) {
  for (const { chat, times } of sides) {
    for (let call = 0; call < 10; call++) {
      const started = performance.now();
      ok(await chat.read("src/a.js"));
      if (round >= 0) times.push(performance.now() - started);
    }
  }
}

const medians = sides.map(({ times }) => times.sort((a, b) => a - b)[times.length / 2]);
for (const [index, { path, box }] of sides.entries()) {
  console.log(`${path}: ${medians[index].toFixed(2)} ms`);
  await box.close();
}
console.log(`ratio: ${(medians[1] / medians[0]).toFixed(3)}`);
