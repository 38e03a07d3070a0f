// Which chat client opened a thread. It is a file in the thread's folder, since only the owner's views read it.
import { writeFileSync } from "node:fs";
import { type Thread, threadDir } from "../../threads/thread.ts";
import { readPlainText } from "../../workspace/plain-file.ts";
import type { ClientRequest } from "../context.ts";

export function noteClient({ clientName }: ClientRequest, thread: Thread): Thread {
  try {
    if (clientName) writeFileSync(threadDir(thread.id, "client"), clientName, { mode: 0o600 });
  } catch {
    // A thread must open on a full disk too.
  }
  return thread;
}

export const clientOf = (threadId: string): string | undefined =>
  readPlainText(threadDir(threadId, "client"), 400) || undefined;
