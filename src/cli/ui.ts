// `belay ui`: serves the owner's page until it is interrupted.
import { type Command, InvalidArgumentError } from "commander";

function portFrom(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

/** The browser uses its code once. If the code comes twice, the key may have gone to someone who was quicker. */
function stopForReuse(): void {
  console.error(
    "belay: The code that opens the browser was used twice, so another program may have the page's key. The page has " +
      "stopped. Look at `belay log`, and use `belay ui --no-open`.",
  );
  process.exit(1);
}

async function run({ port = 0, open }: { port?: number; open: boolean }): Promise<void> {
  const [{ shellPrincipal }, { createKeys }, { servePage }] = await Promise.all([
    import("../app/owner.ts"),
    import("../ui/keys.ts"),
    import("../ui/server.ts"),
  ]);
  const [keys, principal] = [createKeys(), shellPrincipal()];
  const { origin } = servePage({ port, keys, principal }).url;
  console.log(`Belay's page is at ${origin}/#key=${keys.key}`);
  if (principal) {
    return console.log("It was started from a Belay shell, so it only shows. To do more, run it in your own terminal.");
  }
  console.log("Keep the address to yourself: whoever has it can run commands as you. Ctrl-C stops the page.");
  if (!open) return;
  // Every user can read a command line, so the browser's holds a code in place of the key.
  const { code, startClock } = keys.newCode(stopForReuse);
  startClock();
  void (await import("../ui/open-browser.ts")).openBrowser(`${origin}/#code=${code}`).then((opened) => {
    if (!opened) console.log("No browser could be opened from here. Open the address yourself.");
  });
}

export function define(program: Command): void {
  program
    .command("ui")
    .description("open a page to watch what chats do, allow held calls and undo changes")
    .option("--port <port>", "the port on 127.0.0.1 (default: a free one)", portFrom)
    .option("--no-open", "only print the address")
    .action(run);
}
