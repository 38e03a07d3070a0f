// Refuses the system calls that change things and that Landlock does not cover, or pauses them for the supervisor.

import { ptr } from "bun:ffi";
import { constants as files } from "node:fs";
import { constants } from "node:os";
import { codeOf } from "../runtime/refusal.ts";
import { CALLS, syscall } from "./syscalls.ts";

/**
 * A call that returns `errno` without being made: always, or when the low half of one argument is among `values`, or when
 * one is not null. With an `errno` of 0 it seems to succeed. The first rule that applies decides.
 */
export interface SyscallRule {
  call: number;
  errno?: number;
  when?: { argument: number; values: number[] } | { argument: number; given: true };
}

/** fchmodat2, setxattrat, removexattrat and file_setattr have one number everywhere. */
const NEWER_METADATA = [452, 463, 466, 469];
const IO_URING_SETUP = 425;
const [TIOCSTI, TIOCLINUX, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] = [0x5412, 0x541c, 0x40086602, 0x401c5820];
const [AF_UNIX, AF_INET, AF_INET6, AF_PACKET] = [1, 2, 10, 17];
/** No kernel has this `prctl` option, so the answer to it can only come from Belay's filter. */
const MARKER_OPTION = 0x42454c59;

/** Typing into a terminal, which may be that of a shell outside the sandbox. */
export const TYPING: SyscallRule = { call: CALLS.ioctl, when: { argument: 1, values: [TIOCSTI, TIOCLINUX] } };

/** Its operations pass by the filter. Programs fall back when it is absent. */
const IO_URING: SyscallRule = { call: IO_URING_SETUP, errno: constants.errno.ENOSYS };

/**
 * A filter cannot see paths, so these apply in the temp folder too. There, `git clone` and `cp -p` give new files the
 * mode that they have already, and the times of their originals. Those calls seem to succeed, and do nothing.
 */
export function metadataRules(umask: number): SyscallRule[] {
  const usualMode = 0o666 & ~umask;
  const values = [usualMode, usualMode | 0o100000];
  return [
    ...CALLS.chmod.map(([call, argument]) => ({ call, errno: 0, when: { argument, values } })),
    { call: CALLS.utimensat, errno: 0, when: { argument: 2, given: true } },
    ...[...CALLS.metadata, ...NEWER_METADATA].map((call) => ({ call })),
    // With no path it acts on an open file, which is how `touch` finishes a file that it could open for writing.
    { call: CALLS.utimensat, when: { argument: 1, given: true } },
    { call: CALLS.ioctl, when: { argument: 1, values: [FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] } },
    IO_URING,
  ];
}

export const NETWORK: SyscallRule[] = [
  { call: CALLS.socket, when: { argument: 0, values: [AF_INET, AF_INET6, AF_PACKET] } },
  IO_URING,
];

/** Every sandbox has this rule, and no process can shed it. */
export const MARKER: SyscallRule = {
  call: CALLS.prctl,
  errno: constants.errno.EXDEV,
  when: { argument: 0, values: [MARKER_OPTION] },
};

export function hasMarker(): boolean {
  try {
    syscall("prctl", CALLS.prctl, MARKER_OPTION);
    return false;
  } catch (error) {
    return codeOf(error) === "EXDEV";
  }
}

export const TRUNCATE: SyscallRule = { call: CALLS.truncate };
export const UNIX_SOCKETS: SyscallRule = { call: CALLS.socket, when: { argument: 0, values: [AF_UNIX] } };

/** A classic BPF instruction: its code, its constant, and how many to skip if a test holds or fails. */
type Instruction = [code: number, constant: number, ifTrue?: number, ifFalse?: number];

const [LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, JUMP_IF_SET, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
/** Offsets in `struct seccomp_data`. */
const [NUMBER, ARCHITECTURE, ARGUMENTS] = [0, 4, 16];
const X32_CALLS = 0x40000000;
const ALLOW: Instruction = [RETURN, 0x7fff0000];
const PAUSE: Instruction = [RETURN, 0x7fc00000];
const fail = (errno: number): Instruction => [RETURN, 0x00050000 | errno];

function instructionsOf({ call, when, errno = constants.errno.EPERM }: SyscallRule): Instruction[] {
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

const CAP_SYS_ADMIN = 1 << 21;

/** The effective, permitted and inheritable sets: their low halves, then their high ones. */
function capabilities(): { header: Uint32Array; sets: Uint32Array } {
  const CAPABILITY_VERSION_3 = 0x20080522;
  const [header, sets] = [new Uint32Array([CAPABILITY_VERSION_3, 0]), new Uint32Array(6)];
  syscall("capget", CALLS.capget, header, sets);
  return { header, sets };
}

export const isAdministrator = (): boolean => Boolean((capabilities().sets[0] as number) & CAP_SYS_ADMIN);

/** Root gives up most of its powers, with which it could load a module, set the clock or read the server's memory. */
export function dropCapabilities(): void {
  const { header, sets } = capabilities();
  const kept = sets.map((set, index) => (index < 3 ? set & KEPT_CAPABILITIES : 0));
  syscall("capset", CALLS.capset, header, kept);
}

/** Landlock and seccomp need this of every process but an administrator's. It is what stops `sudo`. */
export function forgoPrivileges(): void {
  const PR_SET_NO_NEW_PRIVS = 38;
  syscall("prctl", CALLS.prctl, PR_SET_NO_NEW_PRIVS, 1);
}

/** 32-bit programs number their calls differently, so all of theirs get `otherwise`. */
function compile(tests: Instruction[], otherwise: Instruction): Uint32Array {
  const program: Instruction[] = [
    [LOAD, ARCHITECTURE],
    [JUMP_IF_EQUAL, CALLS.audit, 1, 0],
    otherwise,
    [LOAD, NUMBER],
    [JUMP_IF_AT_LEAST, X32_CALLS, 0, 1],
    otherwise,
    ...tests,
    ALLOW,
  ];
  // `struct sock_fprog`, and after it the instructions that it points to.
  const words = program.flatMap(([code, constant, yes = 0, no = 0]) => [code | (yes << 16) | (no << 24), constant]);
  const memory = new Uint32Array([program.length, 0, 0, 0, ...words]);
  new DataView(memory.buffer).setBigUint64(8, BigInt(ptr(memory) + 16), true);
  return memory;
}

/** Binds this thread and all that it executes. `foreign` decides the calls of 32-bit programs. */
export function filterSyscalls(rules: SyscallRule[], foreign: "allow" | "deny"): void {
  const filter = compile(rules.flatMap(instructionsOf), foreign === "allow" ? ALLOW : fail(constants.errno.ENOSYS));
  const [PR_SET_SECCOMP, SECCOMP_MODE_FILTER] = [22, 2];
  syscall("seccomp", CALLS.prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
}

/**
 * From now on, each call that can destroy a file waits for an answer on the descriptor that this gives. It fails with
 * EBUSY in a process that has such a listener already, as some container runtimes and WSL set up.
 */
export function listenToDestroyingCalls(): number {
  const tests = Object.entries(CALLS.destroying).flatMap(
    ([call, { truncates, flags, flagsInMemory }]): Instruction[] => {
      const body: Instruction[] =
        truncates && flags !== undefined && !flagsInMemory
          ? [[LOAD, ARGUMENTS + 8 * flags], [JUMP_IF_SET, files.O_TRUNC, 0, 1], PAUSE, ALLOW]
          : [PAUSE];
      return [[JUMP_IF_EQUAL, Number(call), 0, body.length], ...body];
    },
  );
  // With the second flag, a signal no longer interrupts a call that the supervisor has begun to look at.
  const [SET_MODE_FILTER, NEW_LISTENER, WAIT_KILLABLE_RECV] = [1, 1 << 3, 1 << 5];
  // io_uring and 32-bit programs could remove files without a pause.
  const filter = compile([...tests, ...instructionsOf(IO_URING)], fail(constants.errno.ENOSYS));
  return syscall("seccomp", CALLS.seccomp, SET_MODE_FILTER, NEW_LISTENER | WAIT_KILLABLE_RECV, filter);
}
