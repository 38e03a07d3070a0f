// Linux: notices a write to a file through a hard link in a folder that is not watched, which inotify's folder watches
// miss. It marks each file with fanotify, whose marks do not use up the inotify watches that a person's tools need.
import { closeSync } from "node:fs";
import { mayRead } from "../inspect.ts";
import { linuxLibc } from "../libc.ts";
import { forLibc } from "../names.ts";

export interface InodeWatcher {
  add(path: string): void;
  drain(): void;
  /** Whether a marked file that is not among `paths` was written since the last call. */
  sawOtherWrites(paths: Iterable<string>): boolean;
  /** Drops every mark, before a scan that sets them anew. A file that has left the folder is then no longer marked. */
  reset(): void;
  close(): void;
  /** False before Linux 5.13, in most containers, on some file systems, and when the marks have run out. */
  isWorking(): boolean;
}

const [CLOEXEC, NONBLOCK, REPORT_FID] = [1, 2, 0x200];
const [MARK_ADD, MARK_DONT_FOLLOW, MARK_FLUSH] = [1, 4, 0x80];
const [MODIFY, CLOSE_WRITE, OVERFLOW] = [2, 8, 0x4000];
const [AT_FDCWD, AT_HANDLE_FID] = [-100, 0x200];
/** An event has 24 bytes of metadata, a header of 4 and a file system id of 8 before its `struct file_handle`. */
const HANDLE_OFFSET = 36;
const MAX_HANDLE_BYTES = 128;

/** A `struct file_handle` is a length, a type, and that many bytes. */
const handleAt = (bytes: Buffer, at: number): string =>
  bytes.toString("latin1", at + 8, at + 8 + bytes.readUInt32LE(at));

export function watchInodes(): InodeWatcher {
  const { fanotify_init, fanotify_mark, name_to_handle_at, read } = linuxLibc();
  let fd = fanotify_init(CLOEXEC | NONBLOCK | REPORT_FID, 0);
  const buffer = Buffer.alloc(16_384);
  const mountId = Buffer.alloc(8);
  const written = new Set<string>();

  function close(): void {
    if (fd >= 0) closeSync(fd);
    fd = -1;
  }

  function add(path: string): void {
    const mark = (): boolean =>
      fanotify_mark(fd, MARK_ADD | MARK_DONT_FOLLOW, MODIFY | CLOSE_WRITE, AT_FDCWD, forLibc(path)) === 0;
    if (fd >= 0 && !mark() && mayRead(path) && !mark()) close();
  }

  function drain(): void {
    // The loop is bounded, because a busy writer can fill the queue as fast as it is read.
    for (let reads = 0; reads < 64; reads++) {
      const length = fd < 0 ? 0 : Number(read(fd, buffer, buffer.length));
      for (let at = 0; at < length; at += buffer.readUInt32LE(at)) {
        written.add(buffer.readUInt32LE(at + 8) & OVERFLOW ? "overflow" : handleAt(buffer, at + HANDLE_OFFSET));
      }
      if (length < buffer.length / 2) return;
    }
    written.add("overflow");
  }

  function handleOf(path: string): string {
    // Kernels before 6.5 do not know the flag, and some file systems of later ones need it.
    const found = [AT_HANDLE_FID, 0].some((flags) => {
      buffer.writeUInt32LE(MAX_HANDLE_BYTES, 0);
      return name_to_handle_at(AT_FDCWD, forLibc(path), buffer, mountId, flags) === 0;
    });
    return found ? handleAt(buffer, 0) : "";
  }

  function sawOtherWrites(paths: Iterable<string>): boolean {
    for (const path of paths) {
      if (!written.size) break;
      written.delete(handleOf(path));
    }
    const saw = written.size > 0;
    written.clear();
    return saw;
  }

  function reset(): void {
    if (fd >= 0) fanotify_mark(fd, MARK_FLUSH, 0, AT_FDCWD, null);
    written.clear();
  }

  return { add, drain, sawOtherWrites, reset, close, isWorking: () => fd >= 0 };
}
