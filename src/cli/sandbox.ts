import { Refusal } from "../runtime/refusal.ts";

export async function run(_argv: string[]): Promise<void> {
  throw new Refusal("sandbox is not available in this build.");
}
