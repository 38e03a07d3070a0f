// What a call hides from the model.
import type { Settings } from "../runtime/settings.ts";
import { findSecrets, type Redactor, redact, unfinishedTail } from "../secrets/redact.ts";
import type { Context } from "./context.ts";

const HIDING: Redactor = { redact, findSecrets, unfinishedTail };
const SHOWING: Redactor = { redact: (text) => text, findSecrets: () => [], unfinishedTail: () => 0 };

/** Without a thread, only what is a secret by its own shape is hidden. */
export function redactorFor(settings: Settings, _scope?: Pick<Context, "thread" | "permissions">): Redactor {
  return settings.redact ? HIDING : SHOWING;
}

/** Called with every reply's text as it is sent. */
export function noteShown(_context: Context, _text: string): void {}

/** Called with every command and typed text before it reaches a shell. Throws a `Refusal` to stop it. */
export function checkPlaceholders(_context: Context, _text: string): void {}
