// Refuses the system calls that change things and that Landlock does not cover.
import { ptr } from "bun:ffi";
import { constants } from "node:os";
import { syscall } from "./syscalls.ts";

/** A call to refuse: always, or when the low half of one argument is among `values`, or when one is not null. */
export interface Denial {
  call: number;
  errno?: number;
  when?: { argument: number; values: number[] } | { argument: number; given: true };
}

const X64 = {
  audit: 0xc000003e,
  prctl: 157,
  capget: 125,
  capset: 126,
  ioctl: 16,
  socket: 41,
  truncate: 76,
  utimensat: 280,
  // chmod, chown, utime and their variants, then the setting and removal of extended attributes.
  metadata: [90, 91, 268, 92, 93, 94, 260, 132, 235, 261, 188, 189, 190, 197, 198, 199],
};
const ARM64 = {
  audit: 0xc00000b7,
  prctl: 167,
  capget: 90,
  capset: 91,
  ioctl: 29,
  socket: 198,
  truncate: 45,
  utimensat: 88,
  metadata: [52, 53, 54, 55, 5, 6, 7, 14, 15, 16],
};
const CALLS = process.arch === "arm64" ? ARM64 : X64;

/** fchmodat2, setxattrat, removexattrat and file_setattr have one number everywhere. */
const NEWER_METADATA = [452, 463, 466, 469];
const IO_URING_SETUP = 425;
const [TIOCSTI, TIOCLINUX, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] = [0x5412, 0x541c, 0x40086602, 0x401c5820];
const AF_UNIX = 1;

/** Typing into a terminal, which may be that of a shell outside the sandbox. */
export const TYPING: Denial = { call: CALLS.ioctl, when: { argument: 1, values: [TIOCSTI, TIOCLINUX] } };

/** A filter cannot see paths, so these fail in the temp folder too. */
export const METADATA: Denial[] = [
  ...[...CALLS.metadata, ...NEWER_METADATA].map((call) => ({ call })),
  // With no path it acts on an open file, which is how `touch` finishes a file that it could open for writing.
  { call: CALLS.utimensat, when: { argument: 1, given: true } },
  { call: CALLS.ioctl, when: { argument: 1, values: [FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] } },
  // Its operations pass by the filter. Programs fall back when it is absent.
  { call: IO_URING_SETUP, errno: constants.errno.ENOSYS },
];

export const TRUNCATE: Denial = { call: CALLS.truncate };
export const UNIX_SOCKETS: Denial = { call: CALLS.socket, when: { argument: 0, values: [AF_UNIX] } };

/** A classic BPF instruction: its code, its constant, and how many to skip if a test holds or fails. */
type Instruction = [code: number, constant: number, ifTrue?: number, ifFalse?: number];

const [LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
/** Offsets in `struct seccomp_data`. */
const [NUMBER, ARCHITECTURE, ARGUMENTS] = [0, 4, 16];
const X32_CALLS = 0x40000000;
const ALLOW: Instruction = [RETURN, 0x7fff0000];
const fail = (errno: number): Instruction => [RETURN, 0x00050000 | errno];

function instructionsOf({ call, when, errno = constants.errno.EPERM }: Denial): Instruction[] {
  const low = ARGUMENTS + 8 * (when?.argument ?? 0);
  let body: Instruction[] = [fail(errno)];
  if (when && "values" in when) {
    body = [[LOAD, low], ...when.values.flatMap((value): Instruction[] => [[JUMP_IF_EQUAL, value, 0, 1], fail(errno)])];
  } else if (when) {
    body = [low, low + 4].flatMap((half): Instruction[] => [[LOAD, half], [JUMP_IF_EQUAL, 0, 1, 0], fail(errno)]);
  }
  return [[LOAD, NUMBER], [JUMP_IF_EQUAL, call, 0, body.length], ...body];
}

/** `CAP_CHOWN` to `CAP_SETUID`, which concern files, signals and ids, then `CAP_NET_BIND_SERVICE` and `CAP_NET_RAW`. */
const KEPT_CAPABILITIES = 0xff | (1 << 10) | (1 << 13);

/**
 * Landlock and seccomp need a process to forgo new privileges, which also stops `sudo`. Root gives up most of those
 * that it has, with which it could load a module, set the clock or read the server's environment.
 */
export function forgoPrivileges(): void {
  const [PR_SET_NO_NEW_PRIVS, CAPABILITY_VERSION_3] = [38, 0x20080522];
  syscall("prctl", CALLS.prctl, PR_SET_NO_NEW_PRIVS, 1);
  // The effective, permitted and inheritable sets: their low halves, then their high ones.
  const [header, sets] = [new Uint32Array([CAPABILITY_VERSION_3, 0]), new Uint32Array(6)];
  syscall("capget", CALLS.capget, header, sets);
  const kept = sets.map((set, index) => (index < 3 ? set & KEPT_CAPABILITIES : 0));
  syscall("capset", CALLS.capset, header, kept);
}

/** Binds this thread and all that it executes. 32-bit programs number their calls differently, so `foreign` decides. */
export function denySyscalls(denials: Denial[], foreign: "allow" | "deny"): void {
  const otherwise = foreign === "allow" ? ALLOW : fail(constants.errno.ENOSYS);
  const program: Instruction[] = [
    [LOAD, ARCHITECTURE],
    [JUMP_IF_EQUAL, CALLS.audit, 1, 0],
    otherwise,
    [LOAD, NUMBER],
    [JUMP_IF_AT_LEAST, X32_CALLS, 0, 1],
    otherwise,
    ...denials.flatMap(instructionsOf),
    ALLOW,
  ];
  // `struct sock_fprog`, and after it the instructions that it points to.
  const words = program.flatMap(([code, constant, yes = 0, no = 0]) => [code | (yes << 16) | (no << 24), constant]);
  const memory = new Uint32Array([program.length, 0, 0, 0, ...words]);
  new DataView(memory.buffer).setBigUint64(8, BigInt(ptr(memory) + 16), true);
  const [PR_SET_SECCOMP, SECCOMP_MODE_FILTER] = [22, 2];
  syscall("seccomp", CALLS.prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, memory);
}
