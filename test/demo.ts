// Shows the built executable fixing a test, stopping an accident and undoing another, in a scratch home: bun run demo
import { styleText } from "node:util";
import { demoSession } from "./main-job.ts";
import { executable, makeBox } from "./support/box.ts";

const box = makeBox();
process.once("SIGINT", () => box.close().then(() => process.exit(130)));
try {
  const showScene = (title) => console.log(`${styleText(["bold", "yellow"], title)}\n`);
  await demoSession(box, showScene, (name, args, reply) => {
    console.log(`${styleText(["bold", "cyan"], `▶ ${name}`)} ${JSON.stringify(args)}`);
    console.log(`${reply.trimEnd().replace(/^(?=.)/gm, "  ")}\n`);
  });
  console.log(
    `${styleText("bold", "The test passes, and nothing was lost.")} This MCP config starts the new executable:\n`,
  );
  console.log((await box.cli("install", "claude-desktop", "--print")).stdout);
  console.log(`Or let Belay write it: ${Bun.$.escape(executable)} install <client>`);
} finally {
  await box.close();
}
