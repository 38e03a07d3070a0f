// What commands printed, kept for the owner's views. Secrets are hidden before anything is stored.
import { resource } from "../runtime/resources.ts";
import { LOOKBEHIND, type Redactor } from "../secrets/redact.ts";
import { stateStore } from "../store/database.ts";
import { boundary } from "../text/strings.ts";

/** One stretch of a command's output, as a reply or a guardian gave it. */
export interface OutputPiece {
  command: string;
  thread: string;
  redactor: Redactor;
  /** `last` ends the output. `unread` is what the model had not read when the command ended, and a `last` repeats it. */
  kind: "part" | "last" | "unread";
  /** What came just before, where a secret may have begun. */
  before: string;
  head: string;
  /** Present if the middle is missing. */
  tail?: string;
}

const KEPT_MS = 7 * 86_400_000;
const KEPT_CHARACTERS = 32 << 20;
/** How much is kept of each end of a long piece. */
const END_CHARACTERS = 16 << 10;
/** Pieces are written together this long after the first, so that a quick command pays nothing for it. */
const WRITE_DELAY_MS = 250;
export const OMISSION = "\n[… left out …]\n";

// `total` counts all characters that were ever stored, so that the oldest are found without adding up.
const store = stateStore("outputs", [
  `CREATE TABLE pieces (
     total INTEGER PRIMARY KEY, command TEXT NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL
   );
   CREATE INDEX piecesByCommand ON pieces (command)`,
]);

/** A secret at the edge of a missing middle cannot be recognised, so the text beside that edge is left out too. */
export function pieceText(
  { before, head, tail }: Pick<OutputPiece, "before" | "head" | "tail">,
  { redact }: Redactor,
): string {
  if (tail === undefined && head.length <= 2 * END_CHARACTERS + LOOKBEHIND) return redact(head, before);
  const end = tail ?? head;
  const start = redact(head.slice(0, END_CHARACTERS + LOOKBEHIND), before);
  const from = boundary(end, Math.max(LOOKBEHIND, end.length - END_CHARACTERS));
  return (
    start.slice(0, boundary(start, start.length - LOOKBEHIND)) + OMISSION + redact(end.slice(from), end.slice(0, from))
  );
}

const lastTotal = (): number =>
  store.read((database) => Number(database.query("SELECT max(total) FROM pieces").values()[0]?.[0] ?? 0));

async function write(pieces: OutputPiece[]): Promise<void> {
  // A thread's latest redactor knows all that its earlier ones did, and looks its values up once for all the pieces.
  const redactors = new Map(pieces.map(({ thread, redactor }) => [thread, redactor]));
  const rows = pieces.map((piece) => ({ ...piece, text: pieceText(piece, redactors.get(piece.thread) as Redactor) }));
  await store.write((database) => {
    let total = lastTotal();
    for (const { command, kind, text } of rows) {
      // The row itself takes room too.
      total += text.length + 100;
      database.query("INSERT INTO pieces VALUES (?, ?, ?, ?, ?)").run(total, command, Date.now(), kind, text);
    }
    database
      .query("DELETE FROM pieces WHERE total < max(?, (SELECT total FROM pieces WHERE at > ? ORDER BY total LIMIT 1))")
      .run(total - KEPT_CHARACTERS, Date.now() - KEPT_MS);
  });
}

const unwritten = resource(
  (): { pieces: OutputPiece[]; timer: Timer } => ({
    pieces: [],
    timer: setTimeout(unwritten.close, WRITE_DELAY_MS).unref(),
  }),
  ({ pieces, timer }) => {
    clearTimeout(timer);
    // The model has had this output, so on a full disk only the owner's copy is lost.
    write(pieces).catch(() => {});
  },
);

export function keepOutput(piece: OutputPiece): void {
  if (piece.head || piece.tail || piece.kind === "last") unwritten.get().pieces.push(piece);
}

/** `read` is what the model was given, and `unread` the rest. It is `complete` once the model has had the end. */
export function keptOutput(command: string): { read: string; unread: string; complete: boolean } {
  const query = "SELECT kind, text FROM pieces WHERE command = ? AND at > ? ORDER BY total";
  const pieces = store.exists()
    ? store.read((database) =>
        database
          .query<{ kind: OutputPiece["kind"]; text: string }, [string, number]>(query)
          .all(command, Date.now() - KEPT_MS),
      )
    : [];
  const complete = pieces.some(({ kind }) => kind === "last");
  const read = pieces.flatMap(({ kind, text }) => (kind === "unread" ? [] : text)).join("");
  return { read, unread: (!complete && pieces.findLast(({ kind }) => kind === "unread")?.text) || "", complete };
}

/** Grows whenever output is stored. */
export const outputsVersion = (): number => (store.exists() ? lastTotal() : 0);
