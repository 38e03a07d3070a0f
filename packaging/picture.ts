// Draws the README's picture from a real session with the built executable: bun run picture
import { join } from "node:path";
import { renderSvg } from "../src/image/render.ts";
import { terminalSvg } from "../src/image/terminal.ts";
import { demoSession } from "../test/main-job.ts";
import { makeBox } from "../test/support/box.ts";
import { root } from "./project.ts";

const COLUMNS = 96;
const [RED, GREEN, YELLOW, CYAN] = [9, 10, 11, 14];
/** Lines that every reply has, and that tell nothing here. */
const ROUTINE = /^(---$|(status|cwd|revision) = )/;

const wrapped = (text, width) => Bun.wrapAnsi(text, width, { trim: false }).split("\n");

function row(...pieces) {
  let column = 1;
  return pieces.map(([text, style]) => {
    column += text.length;
    return { text, column: column - text.length, width: text.length, ...style };
  });
}

function styleOf(line) {
  if (/^(exit code|undo_id) = /.test(line)) return { dim: true };
  if (/^(FAIL|-|rm: |git = .* deleted)/.test(line)) return { foreground: RED };
  return /^(ok|\+|git = .* restored)/.test(line) ? { foreground: GREEN } : {};
}

const rows = [[]];
const box = makeBox();
try {
  const showScene = (title) => rows.push(row([title, { bold: true, foreground: YELLOW }]));
  await demoSession(box, showScene, (name, args, reply) => {
    // This reply describes the machine, so it stays out of the picture.
    if (name === "Initialize") return;
    const call = JSON.stringify(args).replaceAll(box.home, "~").replace(',"verify', ', "verify');
    const [first, ...rest] = wrapped(call, COLUMNS - name.length - 5);
    rows.push(row([`▶ ${name} `, { bold: true, foreground: CYAN }], [first]));
    rows.push(...rest.map((more) => row([`${" ".repeat(name.length + 4)}${more.trim()}`])));
    for (const line of reply.replaceAll(box.home, "~").trimEnd().split("\n"))
      if (!ROUTINE.test(line))
        rows.push(...wrapped(line, COLUMNS - 4).map((part) => row([`  ${part.trim()}`, styleOf(line)])));
    rows.push([]);
  });
} finally {
  await box.close();
}

const { png } = await renderSvg(terminalSvg({ columns: COLUMNS, rows }), "#141414");
const small = await new Bun.Image(Uint8Array.fromBase64(png)).png({ palette: true, compressionLevel: 9 }).bytes();
await Bun.write(join(root, "docs/demo.png"), small);
