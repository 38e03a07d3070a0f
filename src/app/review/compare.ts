// Compares what a file was with what chats made of it, leaving out what someone else changed in between.
import { isUtf8 } from "node:buffer";
import type { Redactor } from "../../secrets/redact.ts";
import { formatOf, needsEncoding } from "../../text/encoding.ts";
import { isFileKey } from "../../undo/file-store.ts";
import { type ChangeVerb, contentOf, type PathEntry, same, type UnsureReason } from "../../undo/history/change.ts";
import { mergeText } from "../../undo/history/merge.ts";
import { getContent } from "../../undo/history/store.ts";
import type { ChangedFile, DiffHunk, DiffSection } from "./data.ts";
import { hunksBetween, NO_NEWLINE } from "./hunks.ts";
import type { FileTrack } from "./tracks.ts";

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

const UNKNOWN_ENCODING = "not UTF-8";

/** Nothing if there was no room for it, or if it is damaged. */
function savedContent(hash: string): Buffer | undefined {
  try {
    return getContent(hash);
  } catch {
    return undefined;
  }
}

/** A line that is not UTF-8 is read as Latin-1, in which lines that differ in any byte still differ. */
const lineByLine = (bytes: Buffer): string =>
  bytes.toString("latin1").replace(/[^\r\n]+/g, (line) => {
    const own = Buffer.from(line, "latin1");
    return isUtf8(own) ? own.toString() : line;
  });

async function versionOf(entry: PathEntry | undefined): Promise<FileVersion | undefined> {
  const hash = contentOf(entry);
  if (!entry || !hash) return entry && { entry, text: "", omitted: entry.kind === "skipped" ? "not saved" : undefined };
  const bytes = isFileKey(hash) ? undefined : savedContent(hash);
  if (!bytes) return { entry, text: "", omitted: isFileKey(hash) ? "too large" : "not saved" };
  const { codec, mark, binary, lineEnd } = await formatOf(bytes, undefined);
  if (binary) return { entry, text: "", omitted: "binary" };
  const isUnknown = needsEncoding(bytes) && !mark;
  const saved = isUnknown ? lineByLine(bytes) : codec.decode(bytes.subarray(mark));
  const text = lineEnd === "\r" ? saved.replaceAll("\r", "\n") : saved.replaceAll("\r\n", "\n");
  const crlfs = saved.length - text.length;
  const lineEnds = lineEnd === "\r" ? "CR" : !crlfs ? "LF" : /(?<!\r)\n/.test(saved) ? "mixed line ends" : "CRLF";
  const encoding = isUnknown ? UNKNOWN_ENCODING : `${codec.name.toUpperCase()}${mark === 3 ? " with BOM" : ""}`;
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
export async function compareTrack({ spans, afterUndo }: FileTrack, redactor?: Redactor): Promise<Comparison> {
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
  const joined = joinedPairs(pairs);
  const final = joined.at(-1);
  // The lines around a change must not show what has since been undone.
  if (afterUndo && final?.before && !same(afterUndo, final.after?.entry)) {
    const now = await versionOf(afterUndo);
    joined[joined.length - 1] = joinPairs(final, { before: now, after: now, unsure: final.unsure }) ?? final;
  }
  for (const pair of joined) {
    const { before, after, unsure } = pair;
    const [old, now, notes] = [before?.text ?? "", after?.text ?? "", notesOf(pair)];
    const isSameContent = before?.entry.kind === "file" && before.entry.data === after?.entry.data;
    const unreadable = isSameContent ? undefined : (after?.omitted ?? before?.omitted);
    const found = unreadable ? undefined : hunksBetween(old, now);
    if (found?.length === 0 && !notes.length && before && after) {
      // Only where the line ends are mixed can a text change in no other way that shows.
      if (after.lineEnds !== "mixed line ends" || pairs.length > 1) continue;
      notes.push("line ends");
    }
    if (found?.length && (after ?? before)?.encoding === UNKNOWN_ENCODING) notes.push("shown as Latin-1");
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
