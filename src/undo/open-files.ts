// Asks the system which files other processes have open or mapped into memory.
import { LINUX } from "../runtime/platform.ts";
import { linuxPids, listProc, readProc, readProcLink } from "../runtime/processes.ts";
import { forEachYielding } from "../runtime/yielding.ts";
import { lstatOf } from "./inspect.ts";

export interface FileUser {
  path: string;
  pid: number;
  program: string;
}

export interface WritableMapping {
  path: string;
  inode: string;
}

const LSOF_MS = 10_000;

const procText = (name: string): string => readProc(name, "utf8");
const otherProcesses = (): number[] => linuxPids().filter((pid) => pid !== process.pid);
const withoutDeleted = (path: string): string => path.replace(/ \(deleted\)$/, "");

/** The files that some process can change through `mmap`, which raises no event. Only Linux lists them. */
export async function writableMappings(): Promise<WritableMapping[]> {
  const found: WritableMapping[] = [];
  await forEachYielding(LINUX ? otherProcesses() : [], (pid) => {
    for (const [, inode = "", path = ""] of procText(`${pid}/maps`).matchAll(/ rw.s \S+ \S+ (\d+) +(\/.*)/g)) {
      found.push({ inode, path: withoutDeleted(path) });
    }
  });
  return found;
}

/** The table of locks also shows other users' processes, such as a container's, whose descriptors we cannot list. */
function lockHolder(paths: string[]): FileUser | undefined {
  const locks = [...procText("locks").matchAll(/ (-?\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) /g)];
  for (const path of paths) {
    const stats = lstatOf(path);
    const minor = stats && (stats.dev & 0xff) | ((stats.dev >>> 12) & 0xfff00);
    const lock = locks.find(
      ([, , , device = "", ino]) => Number(ino) === stats?.ino && Number(`0x${device}`) === minor,
    );
    const pid = Number(lock?.[1]);
    if (lock && pid !== process.pid) return { path, pid, program: procText(`${pid}/comm`).trim() };
  }
  return undefined;
}

async function userInProc(matches: (path: string) => boolean): Promise<FileUser | undefined> {
  let user: FileUser | undefined;
  await forEachYielding(otherProcesses(), (pid) => {
    for (const descriptor of user ? [] : listProc(`${pid}/fd`)) {
      const path = withoutDeleted(readProcLink(`${pid}/fd/${descriptor}`));
      if (matches(path)) user = { path, pid, program: procText(`${pid}/comm`).trim() };
    }
  });
  return user;
}

/** Reads the output of `lsof -F pcn`: a line for a process's id, one for its program, and one for each open file. */
export function userInLsof(output: string, matches: (path: string) => boolean): FileUser | undefined {
  let [pid, program] = [0, ""];
  for (const line of output.split("\n")) {
    const value = line.slice(1);
    if (line[0] === "p") pid = Number(value);
    else if (line[0] === "c") program = value;
    else if (line[0] === "n" && pid !== process.pid && matches(value)) return { path: value, pid, program };
  }
  return undefined;
}

/** Another process that has one of `paths` open, even if the file has been deleted since. */
export async function findUser(paths: string[]): Promise<FileUser | undefined> {
  const wanted = new Set(paths);
  const matches = (path: string): boolean => wanted.has(path);
  if (LINUX) return (await userInProc(matches)) ?? lockHolder(paths);
  const argv = ["/usr/sbin/lsof", "-nPw", "-F", "pcn", "-u", String(process.getuid?.())];
  // Under another locale lsof escapes the characters that are not ASCII.
  const child = Bun.spawn(argv, { env: { LC_ALL: "en_US.UTF-8" }, stderr: "ignore", timeout: LSOF_MS });
  return userInLsof(await child.stdout.text(), matches);
}
