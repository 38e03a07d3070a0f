// The terminal as it looks now, as text or as a picture, with secrets hidden.
import type { Run } from "../image/terminal.ts";
import { placeholder, type Redactor } from "../secrets/redact.ts";
import type { Link } from "../shell/client/link.ts";
import type { Cell, ScreenRow, ScreenView } from "../shell/protocol.ts";
import { spend } from "../text/budget.ts";
import { type Thread, tempDir } from "../threads/thread.ts";
import { redactorFor } from "./guard-secrets.ts";
import { fitted } from "./shell-output.ts";
import { awaitAnswer, facts } from "./shell-reply.ts";
import type { Call, Reply } from "./tool.ts";

/** In offsets of a row's text. A secret that began on the row above has no label of its own. */
interface Hidden {
  start: number;
  end: number;
  label: string;
}

/** Secrets are found in whole lines, since the terminal may have wrapped one over several rows. */
function hiddenByRow({ rows, above }: ScreenView, redactor: Redactor): Hidden[][] {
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

function rowText({ text }: ScreenRow, hidden: Hidden[]): string {
  return hidden
    .reduceRight((row, { start, end, label }) => row.slice(0, start) + label + row.slice(end), text)
    .trimEnd();
}

function rowRuns(cells: Cell[], hidden: Hidden[]): Run[] {
  const runs: Run[] = [];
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

export async function showScreen(
  call: Call,
  thread: Thread,
  link: Link,
  background: string | undefined,
  picture: boolean,
): Promise<Reply> {
  const {
    screen,
    report,
    cwd = thread.cwd,
  } = await awaitAnswer(call, link.open("screen", { background, cells: picture }));
  const { columns, rows, cursor } = screen;
  const hidden = hiddenByRow(screen, redactorFor(call));
  const place = `cursor = row ${cursor.row + 1}, column ${cursor.column + 1} (screen ${columns}x${rows.length})`;
  const trailer = `---\n${place}\n${facts(report, cwd)}`;
  if (!picture) {
    const text = rows.map((row, y) => rowText(row, hidden[y] ?? [])).join("\n");
    const shown = await fitted(text.trimEnd(), spend(call.budget, `\n${trailer}`), tempDir(thread.id));
    return { text: `${shown.text}\n${trailer}${shown.file ? `\nfull output = ${shown.file}` : ""}` };
  }
  const { drawTerminal } = await import("../image/terminal.ts");
  const runs = rows.map((row, y) => rowRuns(row.cells ?? [], hidden[y] ?? []));
  return { text: trailer, image: await drawTerminal({ columns, rows: runs, cursor }) };
}
