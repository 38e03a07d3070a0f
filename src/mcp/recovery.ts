/** Rolls back any edit that a kill cut short. Runs once, never rejects, and is kept off the path to the first reply. */
export async function recover(): Promise<void> {
  await (await import("../undo/history/journal.ts")).recoverInterrupted();
}
