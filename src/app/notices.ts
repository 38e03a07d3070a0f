// Things that happened between a thread's calls. Each is told once, with the next reply of any tool on any server.
import { messageOf } from "../runtime/refusal.ts";
import { takeDamageReports } from "../store/database.ts";
import { dropNotice, noticesFor, type StoredNotice, saveNotice } from "../threads/events.ts";
import type { Context } from "./context.ts";

/** More than this in one reply would crowd out its answer. The rest come with the next. */
const NOTICES_PER_REPLY = 5;
/** A long notice loses its end, so a list of changed files must leave room for what the model is to do about them. */
export const SUMMARY_IN_NOTICE = 150;

/** `key` names what the notice is about, so that it can be replaced or withdrawn. Works from any process. */
export function postNotice(threadId: string, key: string, text: string): void {
  saveNotice({ thread: threadId, key, text });
}

/** For when the model has learned the same thing in another way. */
export const withdrawNotice = dropNotice;

/** The thread's waiting notices, if `hasRoom` takes them. They count as told unless the reply never leaves. */
export function takeNotices({ thread, delivered }: Context, hasRoom: (texts: string[]) => boolean): string[] {
  let taken: StoredNotice[];
  try {
    taken = noticesFor(thread.id).slice(0, NOTICES_PER_REPLY);
  } catch (error) {
    // The tool has done its work by now, so the call must not fail.
    return [messageOf(error)];
  }
  const texts = taken.map(({ text }) => text);
  if (!taken.length || !hasRoom(texts)) return [];
  for (const { key } of taken) dropNotice(thread.id, key);
  void delivered.then((arrived) => arrived || taken.forEach(saveNotice));
  return texts;
}

/** The state files that this server has set aside since it last said so. */
export const damageNotices = (): string[] => takeDamageReports().map((report) => `${report} Tell the user.`);
