import { readdirSync, readFileSync } from "node:fs";

/** The live processes that were started with this scratch `HOME`. */
export function processesWithHome(home) {
  return process.platform === "linux" ? fromProc(home) : fromPs(home);
}

function fromProc(home) {
  return readdirSync("/proc").flatMap((pid) => {
    const read = (name) => readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0");
    try {
      if (!/^\d+$/.test(pid) || !read("environ").includes(`HOME=${home}`)) return [];
      return [{ pid: Number(pid), command: read("cmdline").join(" ").trim() }];
    } catch {
      return [];
    }
  });
}

function fromPs(home) {
  const ps = (...args) => Bun.spawnSync(["ps", "-ww", ...args]).stdout.toString();
  return ps("-AE", "-o", "pid=,command=")
    .split("\n")
    .filter((line) => `${line} `.includes(` HOME=${home} `))
    .map((line) => Number.parseInt(line, 10))
    .map((pid) => ({ pid, command: ps("-o", "command=", "-p", String(pid)).trim() }));
}

/** The most that the process has ever held in memory, in MB. Linux only. */
export const peakMb = (pid) => Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
