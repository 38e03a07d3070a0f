// Why an entry of EditFiles was refused, and what the reply must show so that a retry can succeed.
import { Refusal } from "../../runtime/refusal.ts";
import type { LineRange } from "../ranges.ts";

interface RetryHelp {
  /** Lines that the thread must see first. The reply includes them if they fit, and otherwise names them. */
  unseen?: LineRange[];
  /** The part of `unseen` that is enough for this edit, which the reply names when `unseen` does not fit. */
  needed?: LineRange[];
  /** Lines that the message itself shows. */
  shown?: LineRange[];
  /** The hash of an edit that is refused once as a likely mistake. */
  warned?: string;
}

/** A refusal whose reply also updates the thread's read record. */
export class EditRefusal extends Refusal {
  constructor(
    message: string,
    readonly help: RetryHelp,
  ) {
    super(message);
  }
}

export interface FailedEntry {
  /** Its position in the call, from 0. */
  index: number;
  name: string;
  message: string;
  /** Also names the file and revision that the line numbers refer to. */
  help?: RetryHelp & { path: string; revision: string; encoding?: string };
}
