// Reads and writes reftables, git's other way to store refs and their logs (Documentation/technical/reftable).
// Both are given in the format of the usual files, so that nothing else needs to know which way a repository uses.
import { nodeZlib } from "../../runtime/builtins.ts";
import { latin1Bytes } from "./tree.ts";
import { type ByteCursor, readVarint, varint } from "./varint.ts";

export interface GitRefs {
  /** An object's id, or `ref: ` and the name of another ref. */
  values: Map<string, string>;
  /** Lines as in `.git/logs`, oldest first. */
  logs: Map<string, string>;
  /** The commit behind an annotated tag, by the tag's id. Only a reftable records it here. */
  peeled: Map<string, string>;
}

type TableRecord = [key: string, type: number, value: string];

const [DELETION, ONE_ID, TWO_IDS, SYMBOLIC] = [0, 1, 2, 3];
const LARGEST_BLOCK = 2 ** 24 - 1;
const RESTART_EVERY = 16;
/** The footer repeats the header, and adds five positions and a checksum. */
const FOOTER_EXTRA = 44;
const LOG_LINE = /^(\w+) (\w+) (.*?) ?<(.*?)> (\d+) ([+-]\d+)\t?(.*)$/gm;

function take(cursor: ByteCursor, length: number, encoding: "latin1" | "hex" = "latin1"): string {
  if (cursor.at + length > cursor.bytes.length) throw new RangeError("the table is cut short");
  cursor.at += length;
  return cursor.bytes.toString(encoding, cursor.at - length, cursor.at);
}

const takeCounted = (cursor: ByteCursor): string => take(cursor, readVarint(cursor));

/** `block` ends with its restart offsets, which only serve a search. */
function eachRecord(
  block: Buffer,
  start: number,
  visit: (key: string, type: number, cursor: ByteCursor) => void,
): void {
  const end = block.length - 2 - 3 * block.readUInt16BE(block.length - 2);
  const cursor = { bytes: block, at: start };
  for (let key = ""; cursor.at < end; ) {
    const [shared, word] = [readVarint(cursor), readVarint(cursor)];
    key = key.slice(0, shared) + take(cursor, word >> 3);
    visit(key, word & 7, cursor);
  }
}

function readLogLine(cursor: ByteCursor, hashBytes: number): string {
  const ids = `${take(cursor, hashBytes, "hex")} ${take(cursor, hashBytes, "hex")}`;
  const who = `${takeCounted(cursor)} <${takeCounted(cursor)}> ${readVarint(cursor)}`;
  const zone = latin1Bytes(take(cursor, 2)).readInt16BE();
  const message = takeCounted(cursor).replace(/\n$/, "");
  return `${ids} ${who} ${zone < 0 ? "-" : "+"}${String(Math.abs(zone)).padStart(4, "0")}\t${message}\n`;
}

function readTable(bytes: Buffer, hashBytes: number, refs: GitRefs, logLines: Map<string, string>): void {
  const headerBytes = bytes[4] === 2 ? 28 : 24;
  const footer = bytes.length - headerBytes - FOOTER_EXTRA;
  const sound = Bun.hash.crc32(bytes.subarray(footer, -4)) === bytes.readUInt32BE(bytes.length - 4);
  if (bytes.toString("latin1", 0, 4) !== "REFT" || !sound) throw new RangeError("not a reftable");
  // The first block's length counts the file's header.
  for (let start = 0, at = headerBytes; at < footer && bytes[at] === "r".charCodeAt(0); start = at) {
    const end = start + bytes.readUIntBE(at + 1, 3);
    eachRecord(bytes.subarray(start, end), at + 4 - start, (name, type, cursor) => {
      readVarint(cursor);
      if (type === DELETION) return void refs.values.delete(name);
      const value = type === SYMBOLIC ? `ref: ${takeCounted(cursor)}` : take(cursor, hashBytes, "hex");
      refs.values.set(name, value);
      if (type === TWO_IDS) refs.peeled.set(value, take(cursor, hashBytes, "hex"));
    });
    for (at = Math.max(end, at + 1); bytes[at] === 0; ) at++;
  }
  let at = Number(bytes.readBigUInt64BE(footer + headerBytes + 24)) || headerBytes;
  while (at < footer && bytes[at] === "g".charCodeAt(0)) {
    const inflated = nodeZlib().inflateSync(bytes.subarray(at + 4, footer), { info: true }) as unknown;
    const { buffer, engine } = inflated as { buffer: Buffer; engine: { bytesWritten: number } };
    eachRecord(buffer, 0, (key, type, cursor) => {
      if (type === DELETION) logLines.delete(key);
      else logLines.set(key, readLogLine(cursor, hashBytes));
    });
    at += 4 + engine.bytesWritten;
  }
}

/** `tables` come oldest first. Throws if one is damaged. */
export function readReftables(tables: Buffer[], hashBytes: number): GitRefs {
  const refs: GitRefs = { values: new Map(), logs: new Map(), peeled: new Map() };
  const logLines = new Map<string, string>();
  for (const table of tables) readTable(table, hashBytes, refs, logLines);
  // A key is the ref's name, a zero, and eight bytes that sort the newest first.
  for (const key of [...logLines.keys()].sort().reverse()) {
    const name = key.slice(0, -9);
    refs.logs.set(name, (refs.logs.get(name) ?? "") + logLines.get(key));
  }
  return refs;
}

const fromHex = (hex: string): string => Buffer.from(hex, "hex").toString("latin1");
const number = (value: number | bigint, bytes: number): string =>
  fromHex(
    BigInt.asUintN(8 * bytes, BigInt(value))
      .toString(16)
      .padStart(2 * bytes, "0"),
  );
const withLength = (text: string): string => varint(text.length) + text;

/** A block's records and restart offsets. `start` is where the first record will lie in the block. */
function blockBody(records: TableRecord[], start: number): string {
  const every = Math.max(RESTART_EVERY, Math.ceil(records.length / 0xffff));
  let [body, restarts, last] = ["", "", ""];
  for (const [n, [key, type, value]] of records.sort(([a], [b]) => (a < b ? -1 : 1)).entries()) {
    let shared = 0;
    if (n % every) while (shared < last.length && last[shared] === key[shared]) shared++;
    else restarts += number(start + body.length, 3);
    body += varint(shared) + varint((key.length - shared) * 8 + type) + key.slice(shared) + value;
    last = key;
  }
  return body + restarts + number(restarts.length / 3, 2);
}

/** One table that holds everything, with one block of refs and one of logs, and the name that git would give it. */
export function writeReftable({ values, logs, peeled }: GitRefs, hashBytes: number): { name: string; bytes: Buffer } {
  const refRecords = [...values].map(([name, value]): TableRecord => {
    if (value.startsWith("ref: ")) return [name, SYMBOLIC, varint(0) + withLength(value.slice("ref: ".length))];
    return [name, peeled.has(value) ? TWO_IDS : ONE_ID, varint(0) + fromHex(value + (peeled.get(value) ?? ""))];
  });
  let newest = 1;
  const logRecords = [...logs].flatMap(([name, text]) =>
    [...text.matchAll(LOG_LINE)].map(([, old, now, who = "", email = "", time, zone, message], n): TableRecord => {
      newest = Math.max(newest, n + 1);
      const when = varint(Number(time)) + number(Number(zone), 2);
      const value = fromHex(`${old}${now}`) + withLength(who) + withLength(email) + when + withLength(`${message}\n`);
      return [`${name}\0${number(~BigInt(n + 1), 8)}`, 1, value];
    }),
  );
  const hashId = hashBytes === 32 ? "s256" : "";
  const start = 24 + hashId.length + 4;
  const [refBody, logBody] = [blockBody(refRecords, start), blockBody(logRecords, 4)];
  const blockSize = Math.max(4096, start + refBody.length, 4 + logBody.length);
  if (blockSize > LARGEST_BLOCK) throw new Error("it has too many refs or reflog entries for one reftable block");
  const header = `REFT${number(hashId ? 2 : 1, 1)}${number(blockSize, 3)}${number(1, 8)}${number(newest, 8)}${hashId}`;
  const refs = `${header}r${number(start + refBody.length, 3)}${refBody}`;
  const log = logRecords.length
    ? `g${number(4 + logBody.length, 3)}${nodeZlib().deflateSync(latin1Bytes(logBody)).toString("latin1")}`
    : "";
  const footer = header + number(0, 24) + number(log ? refs.length : 0, 8) + number(0, 8);
  const bytes = latin1Bytes(refs + log + footer + number(Bun.hash.crc32(latin1Bytes(footer)), 4));
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");
  return { name: `0x${hex(1, 12)}-0x${hex(newest, 12)}-${hex(Bun.hash.crc32(bytes), 8)}.ref`, bytes };
}
