// How long undo may hold up a command's call, however large its folders are.

/** How long a command waits for its folders' backlogs. It then runs, with its named paths saved. */
export const BACKLOG_WAIT_MS = Number(process.env.BELAY_SNAPSHOT_WAIT_MS || 5000);

/** How long a call waits for all its folders before the command runs, and again once it has ended. */
export const REFRESH_WAIT_MS = Math.max(20_000, BACKLOG_WAIT_MS);
