// Draws the README's picture from a real session with the built executable: bun run picture
import { join } from "node:path";
import { render } from "../src/image/render.ts";
import { terminalSvg } from "../src/image/terminal.ts";
import { mainJob } from "../test/main-job.ts";
import { makeBox } from "../test/support/box.ts";
import { root } from "./project.ts";

const COLUMNS = 88;
const [RED, GREEN, CYAN] = [9, 10, 14];

function row(...pieces) {
  let column = 1;
  return pieces.map(([text, style]) => {
    column += text.length;
    return { text, column: column - text.length, width: text.length, ...style };
  });
}

function styleOf(line) {
  if (/^(---$|[\w ]+ = )/.test(line)) return { dim: true };
  if (/^(FAIL|-)/.test(line)) return { foreground: RED };
  return /^(ok|\+)/.test(line) ? { foreground: GREEN } : {};
}

const rows = [[]];
const box = makeBox();
try {
  await mainJob(box, await box.serve(["--ephemeral"]), (name, args, reply) => {
    // This reply describes the machine, so it stays out of the picture.
    if (name === "Initialize") return;
    const lines = reply.replaceAll(box.home, "~").trimEnd().split("\n");
    rows.push(row([`▶ ${name} `, { bold: true, foreground: CYAN }], [JSON.stringify(args)]));
    rows.push(...lines.map((line) => row([`  ${line}`, styleOf(line)])), []);
  });
} finally {
  await box.close();
}

const { png } = await render(terminalSvg({ columns: COLUMNS, rows }), "#141414");
const small = await new Bun.Image(Uint8Array.fromBase64(png)).png({ palette: true, compressionLevel: 9 }).bytes();
await Bun.write(join(root, "docs/demo.png"), small);
