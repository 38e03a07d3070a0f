// The net around the main shell opens the folders that existed when the shell started. This tells when it has fallen
// behind the disk: a program has made its hidden folder since, or the workspace was deleted and restored.
import { writeFileSync } from "node:fs";
import { partlyOpenFolders } from "../../policy/net.ts";
import type { Permissions } from "../../policy/permissions.ts";
import { resource } from "../../runtime/resources.ts";
import { hasNet, usualGrants } from "../../sandbox/launch.ts";
import { type Thread, threadDir } from "../../threads/thread.ts";
import { readPlainText, stampOf, statsOf } from "../../workspace/plain-file.ts";

/** Kept on disk, since any server may send the shell's next command. */
const recordPath = (thread: Thread): string => threadDir(thread.id, "net-folders");

/** A rule belongs to an inode, and not to a name. */
const openFolders = (permissions: Permissions): string[] =>
  usualGrants(permissions).flatMap(({ path }) => (statsOf(path) ? `${statsOf(path)?.ino} ${path}` : []));

/** Call this just before a main shell is started, and the function that it gives once the guardian has taken that. */
export function noteMainNet(thread: Thread, permissions: Permissions): () => void {
  const folders = hasNet(permissions) ? openFolders(permissions) : [];
  return () => {
    try {
      if (folders.length) writeFileSync(recordPath(thread), folders.join("\0"), { mode: 0o600 });
    } catch {
      // On a full disk the net is taken to be up to date.
    }
  };
}

/** The last answer, which holds for as long as the stamps of the folders involved stay the same. */
const lastCheck = resource(() => ({ stamps: "", outdated: false }));

export function isNetOutdated(thread: Thread, permissions: Permissions): boolean {
  if (!hasNet(permissions)) return false;
  const record = recordPath(thread);
  const folders = partlyOpenFolders().map((path) => stampOf(statsOf(path)));
  const stamps = [record, stampOf(statsOf(record)), statsOf(permissions.workspace)?.ino, ...folders].join();
  const last = lastCheck.get();
  if (last.stamps !== stamps) {
    const opened = readPlainText(record, 1 << 20);
    const known = new Set(opened?.split("\0"));
    const outdated = Boolean(opened) && openFolders(permissions).some((folder) => !known.has(folder));
    Object.assign(last, { stamps, outdated });
  }
  return last.outdated;
}
