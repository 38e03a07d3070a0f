// The Linux sandbox. Landlock only grants, so a folder is withheld by granting its siblings and those of each folder above it.

import { closeSync, constants, fstatSync, openSync, readlinkSync, statfsSync } from "node:fs";
import type { Grant } from "../policy/net.ts";
import { nodeTty } from "../runtime/builtins.ts";
import { isInside } from "../workspace/paths.ts";
import { pathsIn } from "../workspace/plain-file.ts";
import { LANDLOCK, type NetRules, type SandboxRules, type SandboxWriteRules } from "./rules.ts";
import * as seccomp from "./seccomp.ts";
import { CALLS, O_PATH, syscall } from "./syscalls.ts";

const [CREATE_RULESET, ADD_RULE, RESTRICT_SELF] = [444, 445, 446];

/** `LANDLOCK_ACCESS_FS_*`. */
const ACCESS = {
  writeFile: 1 << 1,
  readFile: 1 << 2,
  removeFolder: 1 << 4,
  removeFile: 1 << 5,
  makeDevice: (1 << 6) | (1 << 11),
  /** Folders, files, sockets, pipes and symlinks. */
  make: (1 << 7) | (1 << 8) | (1 << 9) | (1 << 10) | (1 << 12),
  /** Linking or renaming from one folder to another. The kernel still refuses it if the file would gain rights. */
  refer: 1 << 13,
  truncate: 1 << 14,
  connect: 1 << 16,
};
const ON_FILES = ACCESS.writeFile | ACCESS.readFile | ACCESS.truncate | ACCESS.connect;
const REMOVING = ACCESS.removeFolder | ACCESS.removeFile;
const DESTROYING = REMOVING | ACCESS.truncate;
const WRITING = DESTROYING | ACCESS.writeFile | ACCESS.make | ACCESS.refer;

const GRANTED: Record<Grant["allows"], number> = {
  everything: DESTROYING,
  removal: REMOVING,
  "folder-removal": ACCESS.removeFolder,
};

/** `LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET` and `LANDLOCK_SCOPE_SIGNAL`. */
const SCOPES = 0b11;

/** 9P and FUSE, through which WSL mounts Windows drives. */
const FORGETFUL_FILE_SYSTEMS = [0x01021997, 0x65735546];

type Allow = (paths: string[], access: number) => void;

/** Throws where the kernel has no Landlock, or has it turned off. */
export function landlockVersion(): number {
  return syscall("Landlock", CREATE_RULESET, 0, 0, 1);
}

/** The paths that together are `path` without `withheld`. */
function around(path: string, withheld: string[]): string[] {
  const below = withheld.filter((other) => isInside(other, path));
  if (below.length === 0) return [path];
  return below.includes(path) ? [] : pathsIn(path).flatMap((entry) => around(entry, below));
}

/**
 * A rule belongs to an inode. These file systems make a new inode for a folder once nothing has it open, and the rule
 * then lapses. So the shell inherits a descriptor, above the numbers that scripts use.
 */
function keepOpen(fd: number, path: string): void {
  const [F_DUPFD, LOWEST] = [0, 100];
  if (FORGETFUL_FILE_SYSTEMS.includes(statfsSync(path).type)) syscall("fcntl", CALLS.fcntl, fd, F_DUPFD, LOWEST);
}

function addRule(ruleset: number, path: string, access: number): void {
  let fd: number | undefined;
  try {
    fd = openSync(path, O_PATH | constants.O_NOFOLLOW);
    const stats = fstatSync(fd);
    const allowed = stats.isDirectory() ? access : access & ON_FILES;
    // A path that has come to lead elsewhere gets nothing, since another sandboxed shell may have planted the link.
    if (!allowed || stats.isSymbolicLink() || readlinkSync(`/proc/self/fd/${fd}`) !== path) return;
    const PATH_BENEATH = 1;
    syscall("Landlock", ADD_RULE, ruleset, PATH_BENEATH, new Int32Array([allowed, 0, fd]));
    keepOpen(fd, path);
  } catch {
    // The path is gone, closed to the user, or on a dead mount. Without a rule it is simply not granted.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function allowNet(allow: Allow, { system, except, grants }: NetRules): void {
  allow(["/"], ACCESS.refer);
  for (const folder of system) allow(around(folder, except), DESTROYING);
  for (const { path, allows } of grants) allow([path], GRANTED[allows]);
}

function allowWriting(allow: Allow, { allow: folders, temp, deny, readOnly, sockets }: SandboxWriteRules): void {
  const terminal = nodeTty().isatty(0) ? [readlinkSync("/proc/self/fd/0")] : [];
  allow(["/dev/null", "/dev/zero", "/dev/tty", ...terminal], ACCESS.writeFile);
  if (!readOnly) allow(["/dev/ptmx", "/dev/pts"], ACCESS.writeFile);
  for (const folder of folders) allow(around(folder, deny), WRITING | ACCESS.connect);
  for (const folder of [...temp, "/dev/shm"]) allow(around(folder, deny), WRITING);
  allow(sockets, ACCESS.connect);
}

function handledAccess({ net, write, read }: SandboxRules, version: number): number {
  const wanted =
    (net ? DESTROYING : 0) |
    (write ? WRITING | ACCESS.connect | ACCESS.makeDevice : 0) |
    (read.deny.length ? ACCESS.readFile : 0);
  const lacking =
    (version < LANDLOCK.rename ? ACCESS.refer : 0) |
    (version < LANDLOCK.truncate ? ACCESS.truncate : 0) |
    (version < LANDLOCK.sockets ? ACCESS.connect : 0);
  // Any ruleset forbids moves between folders unless it handles and grants them.
  return wanted && (wanted | ACCESS.refer) & ~lacking;
}

function createRuleset(rules: SandboxRules, version: number, handled: number): number {
  const { net, write, read } = rules;
  const scopes = write && version >= LANDLOCK.scopes ? SCOPES : 0;
  const attributes = new BigUint64Array([handled, 0, scopes].map(BigInt));
  const ruleset = syscall("Landlock", CREATE_RULESET, attributes, attributes.byteLength);
  const allow: Allow = (paths, access) => {
    for (const path of access & handled ? paths : []) addRule(ruleset, path, access & handled);
  };
  if (net) allowNet(allow, net);
  else if (write) allowWriting(allow, write);
  else allow(["/"], ACCESS.refer);
  if (read.deny.length)
    allow(
      ["/", ...read.allow].flatMap((path) => around(path, read.deny)),
      ACCESS.readFile,
    );
  return ruleset;
}

function syscallRules({ write, network }: SandboxRules, version: number): seccomp.SyscallRule[] {
  return [
    seccomp.MARKER,
    ...(network ? [] : seccomp.NETWORK),
    ...(write ? [seccomp.TYPING] : []),
    ...(write && version < LANDLOCK.truncate ? [seccomp.TRUNCATE] : []),
    ...(write?.readOnly ? seccomp.metadataRules(process.umask()) : []),
    ...(write?.readOnly && version < LANDLOCK.sockets ? [seccomp.UNIX_SOCKETS] : []),
  ];
}

/** Confines this thread and all that it executes, as far as this version of Landlock can. */
export function enterSandbox(rules: SandboxRules, knownVersion?: number): void {
  const { net, write, read, network } = rules;
  const version = knownVersion ?? (net || write || read.deny.length ? landlockVersion() : 0);
  const handled = handledAccess(rules, version);
  const ruleset = handled ? createRuleset(rules, version, handled) : undefined;
  // The net is no boundary, so root keeps its powers there, and with them apt and su.
  if (write || read.deny.length || !network) seccomp.dropCapabilities();
  if (!seccomp.isAdministrator()) seccomp.forgoPrivileges();
  if (ruleset !== undefined) {
    syscall("Landlock", RESTRICT_SELF, ruleset);
    closeSync(ruleset);
  }
  seccomp.filterSyscalls(syscallRules(rules, version), write?.readOnly || !network ? "deny" : "allow");
}
