import { Refusal } from "../../runtime/refusal.ts";
import type { Range } from "../ranges.ts";

interface Remedy {
  /** Lines that the thread must see first. The reply includes them if they fit, and otherwise names them. */
  unseen?: Range[];
  /** The few among them that are enough, when they do not all fit. */
  needed?: Range[];
  /** Lines that the message itself shows. */
  shown?: Range[];
  /** What is refused this once, and accepted if it comes again. */
  warned?: string;
}

/** A refused entry that changes what the thread knows, so that the next try can work. */
export class EditFailure extends Refusal {
  constructor(
    message: string,
    readonly remedy: Remedy,
  ) {
    super(message);
  }
}

/** An entry that was refused, as the reply tells of it. */
export interface Failure {
  /** Its place in the call, from 0. */
  index: number;
  name: string;
  message: string;
  /** With the file on disk that it is about. */
  remedy?: Remedy & { path: string; revision: string; encoding?: string };
}
