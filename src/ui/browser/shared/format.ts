// Words and numbers as the page shows them.
import { visible } from "../../../text/wording.ts";
import type { UnsureReason } from "../../../undo/history/change.ts";

/** For a name, which must stay on one line. Characters that could hide or reorder a part of it are spelled out. */
export const oneLine = (text: string): string => visible(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const baseName = (path: string): string => /[^/]+\/?$/.exec(path)?.[0] ?? path;

export const relativeTo = (folder: string, path: string): string | undefined =>
  folder && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) || "./" : undefined;

export function duration(ms: number): string {
  const minutes = Math.max(0, ms) / 60_000;
  if (minutes < 1) return `${Math.floor(minutes * 60)} s`;
  if (minutes < 60) return `${Math.floor(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat("en", { weekday: "long", month: "long", day: "numeric" });

export const clockTime = (time: number): string => CLOCK.format(time);

export const startOfDay = (time: number): number => new Date(time).setHours(0, 0, 0, 0);

export function dayName(time: number): string {
  const daysAgo = Math.round((startOfDay(Date.now()) - startOfDay(time)) / 86_400_000);
  return ["Today", "Yesterday"][daysAgo] ?? DAY.format(time);
}

const UNSURE: Record<UnsureReason, string> = {
  background: "Its command ran in the background",
  slow: "Its command ran for a while",
  unseen: "Belay did not see its command end",
  overlap: "Another chat was at work at the same time",
};

export const whyUnsure = (reason: UnsureReason): string =>
  `${UNSURE[reason]}, so you or another chat may have made part of this change.`;
