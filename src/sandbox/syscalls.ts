// What the sandbox needs of libc. Neither Landlock nor seccomp has a wrapper there, so they are raw Linux system calls.

import { CString, dlopen, ptr, read, toArrayBuffer } from "bun:ffi";
import { nodeUtil } from "../runtime/builtins.ts";
import { MAC } from "../runtime/platform.ts";
import { lazy } from "../runtime/resources.ts";

export const O_PATH = 0x200000;

/** Which of a call's arguments give a file: a descriptor, a path, or a path relative to a folder's descriptor. */
export interface PathArguments {
  folder?: number;
  name?: number;
}

/** A call that can remove, rename or empty a file. The numbers are the places of its arguments. */
export interface DestroyingCall {
  path: PathArguments;
  to?: PathArguments;
  truncates?: boolean;
  flags?: number;
  /** The argument is the address of the flags. */
  flagsInMemory?: boolean;
}

const AT = { folder: 0, name: 1 };
const DESTROYING = {
  unlink: { path: { name: 0 } },
  unlinkat: { path: AT },
  rename: { path: { name: 0 }, to: { name: 1 } },
  renameat: { path: AT, to: { folder: 2, name: 3 } },
  renameat2: { path: AT, to: { folder: 2, name: 3 }, flags: 4 },
  truncate: { path: { name: 0 }, truncates: true },
  ftruncate: { path: { folder: 0 }, truncates: true },
  open: { path: { name: 0 }, truncates: true, flags: 1 },
  openat: { path: AT, truncates: true, flags: 2 },
  openat2: { path: AT, truncates: true, flags: 2, flagsInMemory: true },
} satisfies Record<string, DestroyingCall>;

const X64 = {
  audit: 0xc000003e,
  fcntl: 72,
  prctl: 157,
  capget: 125,
  capset: 126,
  ioctl: 16,
  socket: 41,
  connect: 42,
  sendmsg: 46,
  recvmsg: 47,
  bind: 49,
  ppoll: 271,
  seccomp: 317,
  truncate: 76,
  utimensat: 280,
  /** chmod, fchmod and fchmodat, each with the place of its mode among the arguments. */
  chmod: [
    [90, 1],
    [91, 1],
    [268, 2],
  ] as const,
  // chmod, chown, utime and their variants, then the setting and removal of extended attributes.
  metadata: [90, 91, 268, 92, 93, 94, 260, 132, 235, 261, 188, 189, 190, 197, 198, 199],
  destroying: {
    2: DESTROYING.open,
    76: DESTROYING.truncate,
    77: DESTROYING.ftruncate,
    82: DESTROYING.rename,
    // rmdir and creat take their paths as unlink and truncate do.
    84: DESTROYING.unlink,
    85: DESTROYING.truncate,
    87: DESTROYING.unlink,
    257: DESTROYING.openat,
    263: DESTROYING.unlinkat,
    264: DESTROYING.renameat,
    316: DESTROYING.renameat2,
    437: DESTROYING.openat2,
  } as Record<number, DestroyingCall>,
};
const ARM64 = {
  audit: 0xc00000b7,
  fcntl: 25,
  prctl: 167,
  capget: 90,
  capset: 91,
  ioctl: 29,
  socket: 198,
  bind: 200,
  connect: 203,
  sendmsg: 211,
  recvmsg: 212,
  ppoll: 73,
  seccomp: 277,
  truncate: 45,
  utimensat: 88,
  chmod: [
    [52, 1],
    [53, 2],
  ] as const,
  metadata: [52, 53, 54, 55, 5, 6, 7, 14, 15, 16],
  destroying: {
    35: DESTROYING.unlinkat,
    38: DESTROYING.renameat,
    45: DESTROYING.truncate,
    46: DESTROYING.ftruncate,
    56: DESTROYING.openat,
    276: DESTROYING.renameat2,
    437: DESTROYING.openat2,
  } as Record<number, DestroyingCall>,
};
export const CALLS = process.arch === "arm64" ? ARM64 : X64;

type Argument = number | NodeJS.TypedArray;

const loadLibc = lazy(() => {
  // musl answers to this name too.
  return dlopen("libc.so.6", {
    syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
    __errno_location: { args: [], returns: "ptr" },
  }).symbols;
});

/** Throws with `name` and the error's code. An array is passed as a pointer to its bytes. */
export function syscall(name: string, number: number, ...args: Argument[]): number {
  const libc = loadLibc();
  const errno = libc.__errno_location();
  const [a = 0, b = 0, c = 0, d = 0, e = 0] = args.map((arg) => (typeof arg === "number" ? arg : ptr(arg)));
  const result = libc.syscall(number, a, b, c, d, e);
  if (result >= 0) return result;
  const code = errno ? nodeUtil().getSystemErrorName(-read.i32(errno)) : "unknown error";
  throw Object.assign(new Error(`${name} failed: ${code}`), { code });
}

const loadGetenv = lazy(() => {
  const library = MAC ? "libSystem.B.dylib" : "libc.so.6";
  return dlopen(library, { getenv: { args: ["ptr"], returns: "ptr" } }).symbols.getenv;
});

/** Overwrites these variables where the process started with them, which is where `ps -E` and `/proc` read them. */
export function eraseVariables(names: string[]): void {
  for (const name of names.filter((known) => process.env[known])) {
    const value = loadGetenv()(Buffer.from(`${name}\0`));
    const length = value ? Buffer.byteLength(new CString(value).toString()) : 0;
    delete process.env[name];
    if (value && length) new Uint8Array(toArrayBuffer(value, 0, length)).fill("x".charCodeAt(0));
  }
}
