import type { Connection } from "../app/context.ts";
import { findSecrets, type Redactor, redact, unfinishedTail } from "../secrets/redact.ts";

const HIDING: Redactor = { redact, findSecrets, unfinishedTail };
const SHOWING: Redactor = { redact: (text) => text, findSecrets: () => [], unfinishedTail: () => 0 };

export function redactorFor({ settings }: Pick<Connection, "settings">): Redactor {
  return settings.redact ? HIDING : SHOWING;
}
