import { Refusal } from "../runtime/refusal.ts";
import type { Thread } from "../thread/thread.ts";
import type { Call } from "./tool.ts";

export async function checkVerification(_call: Call, _thread: Thread, _command: string): Promise<void> {
  throw new Refusal("verify_command is not available in this build.");
}

export async function verified(_call: Call, _thread: Thread, edited: string, _command: string): Promise<string> {
  return edited;
}
