// The terminal as it looks now, as text or as a picture, with secrets hidden.

import type { ScreenResult } from "../../app/commands/actions.ts";
import type { Context } from "../../app/context.ts";
import { noteShown } from "../../app/secrets.ts";
import type { CellRun } from "../../image/terminal.ts";
import { placeholder, type Redactor } from "../../secrets/redact.ts";
import type { Cell, ScreenRow, ScreenView } from "../../shell/protocol.ts";
import { spend } from "../../text/budget.ts";
import { tempDir } from "../../threads/thread.ts";
import type { Reply } from "../tool.ts";
import { fitted } from "./output.ts";
import { facts } from "./reply.ts";

/** In offsets of a row's text. A secret that began on the row above has no label of its own. */
interface HiddenSpan {
  start: number;
  end: number;
  label: string;
}

/** Secrets are found in whole lines, since the terminal may have wrapped one over several rows. */
function hiddenByRow({ rows, above }: ScreenView, redactor: Redactor): HiddenSpan[][] {
  let text = "";
  const starts = rows.map((row) => {
    text += (row.wrapped ? "" : "\n") + row.text;
    return text.length - row.text.length;
  });
  const secrets = redactor.findSecrets(text, above);
  return rows.map((row, y) =>
    secrets
      .map(({ start, end, kind }) => ({ start: start - (starts[y] ?? 0), end: end - (starts[y] ?? 0), kind }))
      .filter(({ start, end }) => end > 0 && start < row.text.length)
      .map(({ start, end, kind }) => ({ start: Math.max(0, start), end, label: start < 0 ? "" : placeholder(kind) })),
  );
}

function rowText({ text }: ScreenRow, hidden: HiddenSpan[]): string {
  return hidden
    .reduceRight((row, { start, end, label }) => row.slice(0, start) + label + row.slice(end), text)
    .trimEnd();
}

function rowRuns(cells: Cell[], hidden: HiddenSpan[]): CellRun[] {
  const runs: CellRun[] = [];
  let [offset, column, lastStyle] = [0, 0, ""];
  for (const { text: own, width, ...style } of cells) {
    const secret = hidden.find(({ start, end }) => offset >= start && offset < end);
    const text = secret ? (secret.label[offset - secret.start] ?? " ").padEnd(width) : own;
    const last = runs.at(-1);
    if (last && JSON.stringify(style) === lastStyle)
      Object.assign(last, { text: last.text + text, width: last.width + width });
    else runs.push({ ...style, text, column, width });
    [offset, column, lastStyle] = [offset + own.length, column + width, JSON.stringify(style)];
  }
  return runs;
}

export async function screenReply(context: Context, result: ScreenResult, picture: boolean): Promise<Reply> {
  const { thread, redactor, budget } = context;
  const { screen, report, cwd = thread.cwd } = result;
  const { columns, rows, cursor } = screen;
  const hidden = hiddenByRow(screen, redactor);
  const place = `cursor = row ${cursor.row + 1}, column ${cursor.column + 1} (screen ${columns}x${rows.length})`;
  const trailer = `---\n${place}\n${facts(report, cwd)}`;
  if (!picture) {
    const text = rows.map((row, y) => rowText(row, hidden[y] ?? [])).join("\n");
    const shown = await fitted(text.trimEnd(), spend(budget, `\n${trailer}`), tempDir(thread.id));
    return { text: `${shown.text}\n${trailer}${shown.file ? `\nfull output = ${shown.file}` : ""}` };
  }
  noteShown(
    context,
    hidden
      .flat()
      .map(({ label }) => label)
      .join(""),
  );
  const { drawTerminal } = await import("../../image/terminal.ts");
  const runs = rows.map((row, y) => rowRuns(row.cells ?? [], hidden[y] ?? []));
  return { text: trailer, image: await drawTerminal({ columns, rows: runs, cursor }) };
}
