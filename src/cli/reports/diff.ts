// What `belay diff` prints.
import { styleText } from "node:util";
import { inBelayShell } from "../../app/owner.ts";
import type { ChangedFile, FileScope } from "../../app/review/data.ts";
import { comparisonOf, namedBy, reviewedWork } from "../../app/review/files.ts";
import { reviewedPath, sinceScope } from "../../app/review/history.ts";
import { checkThreadKnown, unfinishedCommands } from "../../app/review/timeline.ts";
import { prepareHistory } from "../../app/undo.ts";
import { codeOf, Refusal } from "../../runtime/refusal.ts";
import { counted, visible } from "../../text/wording.ts";
import { fileLine, folded, gapLines, totalsText, unifiedDiff } from "../../views/review.ts";

export interface DiffArguments {
  path?: string;
  since?: string;
  thread?: string;
  stat?: boolean;
  reveal?: boolean;
}

const COLOURS: Record<string, "green" | "red" | "cyan"> = { "+": "green", "-": "red", "@": "cyan" };

const inColour = (): boolean => Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** What a model wrote must not act on the person's terminal, also not through a pager. The first line may be a heading. */
async function print(lines: string[], heading?: string): Promise<void> {
  const colours = inColour();
  const styled = (line: string, style?: Parameters<typeof styleText>[0]): string =>
    colours && style ? styleText(style, visible(line), { validateStream: false }) : visible(line);
  const all = [
    ...(heading ? [styled(heading, "bold")] : []),
    ...lines.map((line) => styled(line, COLOURS[line.charAt(0)])),
  ];
  if (all.length) await new Promise((done) => process.stdout.write(`${all.join("\n")}\n`, done));
}

export async function runDiff({ path: given, since, thread, stat, reveal }: DiffArguments): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  if (reveal && inBelayShell())
    throw new Refusal("--reveal does not work from a Belay shell. Run it in a terminal of your own.");
  await prepareHistory();
  if (thread !== undefined) checkThreadKnown(thread);
  const here = process.cwd();
  const path = given === undefined ? undefined : reviewedPath(given, here);
  // A path that is named is shown whichever workspace it was changed from.
  const scope: FileScope = { ...sinceScope(since), threadId: thread, folder: thread || path ? undefined : here, path };
  const work = reviewedWork({ reveal }, scope);
  const files: ChangedFile[] = [];
  let unsure = 0;
  for (const track of work.tracks) {
    const whole = await comparisonOf({ reveal }, work, track, stat);
    if (!whole) continue;
    const { sections, ...file } = whole;
    const shown = folded(whole, namedBy(path, whole));
    const isFolded = shown.sections.length < sections.length;
    files.push(file);
    if (isFolded && !file.generated) unsure++;
    const heading = fileLine(file, here, isFolded ? "name it to see all" : undefined);
    await (stat ? print([heading]) : print(unifiedDiff(shown, here), heading));
  }
  const git = work.git.map(({ text, undoId, unsure }) => `git: ${text} (undo_id ${undoId}${unsure ? "; unsure" : ""})`);
  const gaps = gapLines(work, await unfinishedCommands({}, { ...scope, folder: thread ? undefined : here }));
  if (!files.length && !git.length) {
    const [who, when] = [thread ? `Thread ${thread} has` : "Chats have", since ? ` since ${since}` : ""];
    const where = path ?? scope.folder;
    return console.error(visible([`${who} left no change${where ? ` in ${where}` : ""}${when}.`, ...gaps].join("\n")));
  }
  const doubt = unsure
    ? [`The unsure changes to ${counted(unsure, "file")} may be partly your own. \`belay diff .\` shows them.`]
    : [];
  await print([...git, ...(stat ? [totalsText(files)] : []), ...doubt, ...gaps]);
}
