// The Linux sandbox. Landlock only grants, so a folder is withheld by granting everything beside the way down to it.
import { closeSync, constants, fstatSync, openSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { isInside } from "../workspace/paths.ts";
import { type Jail, LANDLOCK } from "./rules.ts";
import { denySyscalls, forgoPrivileges, METADATA, TRUNCATE, TYPING, UNIX_SOCKETS } from "./seccomp.ts";
import { syscall } from "./syscalls.ts";

const [CREATE_RULESET, ADD_RULE, RESTRICT_SELF] = [444, 445, 446];
const O_PATH = 0x200000;

/** `LANDLOCK_ACCESS_FS_*`. */
const ACCESS = {
  writeFile: 1 << 1,
  readFile: 1 << 2,
  remove: (1 << 4) | (1 << 5),
  makeDevice: (1 << 6) | (1 << 11),
  /** Folders, files, sockets, pipes and symlinks. */
  make: (1 << 7) | (1 << 8) | (1 << 9) | (1 << 10) | (1 << 12),
  refer: 1 << 13,
  truncate: 1 << 14,
  connect: 1 << 16,
};
const ON_FILES = ACCESS.writeFile | ACCESS.readFile | ACCESS.truncate | ACCESS.connect;
const WRITING = ACCESS.writeFile | ACCESS.remove | ACCESS.make | ACCESS.refer | ACCESS.truncate | ACCESS.connect;
/** `LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET` and `LANDLOCK_SCOPE_SIGNAL`. */
const SCOPES = 0b11;

/** Throws where the kernel has no Landlock, or has it turned off. */
export function landlockVersion(): number {
  return syscall("Landlock", CREATE_RULESET, 0, 0, 1);
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The paths that together are `path` without `withheld`. */
function around(path: string, withheld: string[]): string[] {
  const below = withheld.filter((other) => isInside(other, path));
  if (below.length === 0) return [path];
  return below.includes(path) ? [] : entriesOf(path).flatMap((entry) => around(entry, below));
}

function grant(ruleset: number, path: string, access: number): void {
  let fd: number;
  try {
    fd = openSync(path, O_PATH | constants.O_NOFOLLOW);
  } catch {
    return;
  }
  const stats = fstatSync(fd);
  const allowed = stats.isDirectory() ? access : access & ON_FILES;
  // A path that has come to lead elsewhere gets nothing: another sandboxed shell may have planted the link.
  if (allowed && !stats.isSymbolicLink() && readlinkSync(`/proc/self/fd/${fd}`) === path) {
    const PATH_BENEATH = 1;
    syscall(`Landlock's rule for ${path}`, ADD_RULE, ruleset, PATH_BENEATH, new Int32Array([allowed, 0, fd]));
  }
  closeSync(fd);
}

function handledBy(version: number, jail: Jail): number {
  const lacking =
    (version < LANDLOCK.rename ? ACCESS.refer : 0) |
    (version < LANDLOCK.truncate ? ACCESS.truncate : 0) |
    (version < LANDLOCK.sockets ? ACCESS.connect : 0);
  return (WRITING | ACCESS.makeDevice | (jail.hidden.length ? ACCESS.readFile : 0)) & ~lacking;
}

/** Confines this thread and all that it executes, as far as this version of Landlock can. */
export function enterLandlock(jail: Jail, version: number = landlockVersion()): void {
  const handled = handledBy(version, jail);
  const attributes = new BigUint64Array([handled, 0, version < LANDLOCK.scopes ? 0 : SCOPES].map(BigInt));
  const ruleset = syscall("Landlock", CREATE_RULESET, attributes, attributes.byteLength);
  const allow = (paths: string[], access: number): void => {
    for (const path of paths) grant(ruleset, path, access & handled);
  };
  const terminal = isatty(0) ? [readlinkSync("/proc/self/fd/0")] : [];
  allow(["/dev/null", "/dev/zero", "/dev/tty", ...terminal], ACCESS.writeFile);
  if (!jail.strict) allow(["/dev/ptmx", "/dev/pts"], ACCESS.writeFile);
  for (const folder of [...jail.writable, "/dev/shm"]) allow(around(folder, jail.guarded), WRITING);
  allow(jail.sockets, ACCESS.connect);
  if (jail.hidden.length) allow(around("/", jail.hidden), ACCESS.readFile);

  forgoPrivileges();
  syscall("Landlock", RESTRICT_SELF, ruleset);
  closeSync(ruleset);
  const denials = [
    TYPING,
    ...(version < LANDLOCK.truncate ? [TRUNCATE] : []),
    ...(jail.strict ? METADATA : []),
    ...(jail.strict && version < LANDLOCK.sockets ? [UNIX_SOCKETS] : []),
  ];
  denySyscalls(denials, jail.strict ? "deny" : "allow");
}
