// Ends the converter if it takes too much memory or its server is gone. It has a thread of its own, since a
// conversion keeps the main one busy, and macOS enforces no limit on a process's memory.
import { writeSync } from "node:fs";
import { serveJobs } from "../../runtime/worker.ts";
import { OUT_OF_MEMORY } from "./limits.ts";

const CHECK_MS = 25;

const jobs = {
  async watch({ server, memoryCap }: { server: number; memoryCap: number }): Promise<void> {
    while (process.ppid === server && process.memoryUsage.rss() <= memoryCap) await Bun.sleep(CHECK_MS);
    try {
      if (process.ppid === server) writeSync(1, OUT_OF_MEMORY);
    } finally {
      process.kill(process.pid, "SIGKILL");
    }
  },
};

export type WatchdogJobs = typeof jobs;
serveJobs(jobs);
