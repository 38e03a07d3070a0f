// The bytes that named keys send.
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";

const KEYS: Record<string, string> = {
  enter: "\r",
  tab: "\t",
  escape: "\x1b",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  pageup: "\x1b[5~",
  pagedown: "\x1b[6~",
  home: "\x1b[H",
  end: "\x1b[F",
  // What models also write.
  esc: "\x1b",
  return: "\r",
  space: " ",
  delete: "\x1b[3~",
};

export const KEY_NAMES =
  "Enter, Tab, Escape, Backspace, Key-up/down/left/right, Page-up/down, Home, End, Ctrl-<letter>";

export function keyBytes(name: string): string {
  const folded = name.toLowerCase().replace(/^key[-_]|[-_+ ]/g, "");
  const control = /^ctrl([a-z[\\\]])$/.exec(folded)?.[1];
  if (control) return String.fromCharCode(control.charCodeAt(0) & 31);
  if (Object.hasOwn(KEYS, folded)) return KEYS[folded] as string;
  throw new Refusal(`send_specials has no key ${brief(name, 40)}. Use ${KEY_NAMES}, or send_text for text.`);
}
