// Compares what a file was with what chats made of it, leaving out what someone else changed in between.
import { structuredPatch } from "diff";
import type { Redactor } from "../../secrets/redact.ts";
import { formatOf, needsEncoding } from "../../text/encoding.ts";
import { countLines } from "../../text/strings.ts";
import { isFileKey } from "../../undo/file-store.ts";
import { type ChangeVerb, contentOf, type PathEntry, same, type UnsureReason } from "../../undo/history/change.ts";
import { mergeText } from "../../undo/history/merge.ts";
import { getContent, hasContent } from "../../undo/history/store.ts";
import type { ChangedFile, DiffHunk, DiffSection } from "./data.ts";
import type { FileSpan } from "./tracks.ts";

const DIFF_MS = 2000;
const NO_NEWLINE = "\\ No newline at end of file";

/** One version of a file. */
interface FileVersion {
  entry: PathEntry;
  /** With LF line ends and no byte order mark. Empty for what is not a readable text file. */
  text: string;
  omitted?: ChangedFile["omitted"];
  encoding?: string;
  lineEnds?: string;
}

interface VersionPair {
  before?: FileVersion;
  after?: FileVersion;
  unsure?: UnsureReason;
}

export interface Comparison extends Pick<ChangedFile, "omitted" | "notes"> {
  sections: DiffSection[];
  hasSecrets: boolean;
  /** The start of the file's last version. */
  start: string;
}

async function versionOf(entry: PathEntry | undefined): Promise<FileVersion | undefined> {
  const hash = contentOf(entry);
  if (!entry || !hash) return entry && { entry, text: "", omitted: entry.kind === "skipped" ? "not saved" : undefined };
  if (isFileKey(hash) || !hasContent(hash))
    return { entry, text: "", omitted: isFileKey(hash) ? "too large" : "not saved" };
  const bytes = getContent(hash);
  const { codec, mark, binary, lineEnd } = await formatOf(bytes, undefined);
  if (binary) return { entry, text: "", omitted: "binary" };
  // Latin-1 gives each byte a character of its own, so lines that differ in bytes that do not decode still differ.
  const isUnknown = needsEncoding(bytes) && !mark;
  const saved = isUnknown ? bytes.toString("latin1") : codec.decode(bytes.subarray(mark));
  const text = lineEnd === "\r" ? saved.replaceAll("\r", "\n") : saved.replaceAll("\r\n", "\n");
  const crlfs = saved.length - text.length;
  const lineEnds = lineEnd === "\r" ? "CR" : !crlfs ? "LF" : /(?<!\r)\n/.test(saved) ? "mixed line ends" : "CRLF";
  const encoding = isUnknown ? "not UTF-8" : `${codec.name.toUpperCase()}${mark === 3 ? " with BOM" : ""}`;
  return { entry, text, encoding, lineEnds: text.includes("\n") ? lineEnds : undefined };
}

const isText = (version: FileVersion | undefined): version is FileVersion =>
  version?.entry.kind === "file" && !version.omitted;

const merged = (base: FileVersion, a: string, b: string): string | undefined =>
  mergeText(Buffer.from(base.text), Buffer.from(a), Buffer.from(b))?.toString();

/** One pair that does what both do, and nothing of what happened between them. Nothing if they share lines with that. */
function joinPairs(first: VersionPair, second: VersionPair): VersionPair | undefined {
  const [made, found] = [first.after, second.before];
  if (!isText(made) || !isText(found) || !isText(second.after)) return undefined;
  if (isText(first.before)) {
    // Taking the first back from the later version gives line numbers that fit the file as it is now.
    const text = merged(made, first.before.text, found.text);
    // What the first did not change stays as the second found it.
    const own = <Key extends "encoding" | "lineEnds">(key: Key) =>
      (first.before?.[key] === made[key] ? found : first.before)?.[key];
    const mode = first.before.entry.mode === made.entry.mode ? found.entry.mode : first.before.entry.mode;
    const entry = { ...first.before.entry, mode };
    return text === undefined
      ? undefined
      : { ...second, before: { entry, text, encoding: own("encoding"), lineEnds: own("lineEnds") } };
  }
  // The first made the file, so the second is done to that. This must not hide that the second removed another's lines.
  const text = first.before ? undefined : merged(found, second.after.text, made.text);
  const isWhole = text !== undefined && merged(made, found.text, text) === second.after.text;
  return isWhole ? { ...first, after: { ...second.after, text } } : undefined;
}

function joinedPairs(pairs: VersionPair[]): VersionPair[] {
  const whole: VersionPair[] = [];
  for (const pair of pairs) {
    const index = whole.findLastIndex(({ unsure }) => Boolean(unsure) === Boolean(pair.unsure));
    const joined = index < 0 ? undefined : joinPairs(whole[index] as VersionPair, pair);
    if (joined) whole.splice(index, 1);
    whole.push(joined ?? pair);
  }
  return whole;
}

function notesOf({ before, after }: VersionPair): string[] {
  const changed = (old?: string, now?: string, label = ""): string[] =>
    old && now && old !== now ? [`${label}${old} → ${now}`] : [];
  const kindOf = (version?: FileVersion): string | undefined =>
    version?.entry.kind === "link"
      ? `link to ${version.entry.data}`
      : version?.entry.kind === "skipped"
        ? undefined
        : version?.entry.kind;
  const [was, now] = [kindOf(before), kindOf(after)];
  if (!before || !after) return [was ?? now ?? ""].filter((kind) => kind.startsWith("link"));
  if (was !== now) return changed(was, now);
  return [
    ...changed(before.entry.mode?.toString(8), after.entry.mode?.toString(8), "mode "),
    ...changed(before.encoding, after.encoding),
    ...changed(before.lineEnds, after.lineEnds),
  ];
}

/** A file that came or went whole needs no search for differences. */
function wholeHunk(old: string, now: string): DiffHunk {
  const text = old || now;
  const lines = text
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => (old ? "-" : "+") + line);
  if (!text.endsWith("\n")) lines.push(NO_NEWLINE);
  return { oldStart: 1, oldLines: countLines(old), newStart: 1, newLines: countLines(now), lines };
}

/** As in a unified diff, an empty range starts at the line before it. */
function hunksOf(old: string, now: string): DiffHunk[] | undefined {
  if (old === now) return [];
  const hunks =
    old && now
      ? structuredPatch("", "", old, now, undefined, undefined, { context: 3, timeout: DIFF_MS })?.hunks
      : [wholeHunk(old, now)];
  return hunks?.map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart - Number(!hunk.oldLines),
    newStart: hunk.newStart - Number(!hunk.newLines),
  }));
}

/** The real lines were compared, so a changed secret shows as a changed line. Whole files are searched, as for a read. */
function hideSecrets(hunks: DiffHunk[], old: string, now: string, { redact }: Redactor): DiffHunk[] {
  const [oldShown, newShown] = [redact(old), redact(now)];
  if (oldShown === old && newShown === now) return hunks;
  const [oldLines, newLines] = [oldShown.split("\n"), newShown.split("\n")];
  return hunks.map((hunk) => {
    let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      if (line === NO_NEWLINE) return line;
      const mark = line.charAt(0);
      const [was, is] = [mark === "+" ? undefined : oldLines[oldAt++], mark === "-" ? undefined : newLines[newAt++]];
      // An unchanged line may be known for a secret in only one of the versions.
      return mark + ((is === line.slice(1) ? (was ?? is) : (is ?? was)) ?? "");
    });
    return { ...hunk, lines };
  });
}

export const verbOfSpan = ({ before, after }: { before?: unknown; after?: unknown }): ChangeVerb =>
  !after ? "deleted" : before ? "modified" : "created";

/** Has no sections if nothing is left of the changes. Without `redactor`, the lines are only fit to be counted. */
export async function compareSpans(spans: FileSpan[], redactor?: Redactor): Promise<Comparison> {
  const pairs: VersionPair[] = [];
  for (const { before, after, unsure } of spans) {
    const isSame = same(before, after) && before?.kind !== "skipped";
    if (!isSame) pairs.push({ before: await versionOf(before), after: await versionOf(after), unsure });
  }
  const last = pairs.at(-1);
  const result: Comparison = {
    sections: [],
    notes: [],
    hasSecrets: false,
    start: (last?.after ?? last?.before)?.text.slice(0, 1000) ?? "",
  };
  for (const pair of joinedPairs(pairs)) {
    const { before, after, unsure } = pair;
    const [old, now, notes] = [before?.text ?? "", after?.text ?? "", notesOf(pair)];
    const isSameContent = before?.entry.kind === "file" && before.entry.data === after?.entry.data;
    const unreadable = isSameContent ? undefined : (after?.omitted ?? before?.omitted);
    const found = unreadable ? undefined : hunksOf(old, now);
    if (found?.length === 0 && !notes.length && before && after) {
      // Only where the line ends are mixed can a text change in no other way that shows.
      if (after.lineEnds !== "mixed line ends" || pairs.length > 1) continue;
      notes.push("line ends");
    }
    const hunks = found && redactor ? hideSecrets(found, old, now, redactor) : (found ?? []);
    result.hasSecrets ||= hunks !== found && found !== undefined && !Bun.deepEquals(hunks, found);
    if (!found) result.omitted ??= unreadable ?? "too many differences";
    result.notes.push(...notes.filter((note) => !result.notes.includes(note)));
    result.sections.push({ verb: verbOfSpan(pair), hunks, unsure });
  }
  return result;
}

export function countChanged(sections: DiffSection[]): { added: number; removed: number } {
  const counts = { added: 0, removed: 0 };
  for (const { lines } of sections.flatMap(({ hunks }) => hunks)) {
    for (const line of lines) {
      if (line.startsWith("+")) counts.added++;
      else if (line.startsWith("-")) counts.removed++;
    }
  }
  return counts;
}
