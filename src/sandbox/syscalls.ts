// Raw Linux system calls. Neither Landlock nor seccomp has a wrapper in libc.
import { dlopen, ptr, read } from "bun:ffi";
import { getSystemErrorName } from "node:util";

type Argument = number | NodeJS.TypedArray;

function open() {
  // musl answers to this name too.
  return dlopen("libc.so.6", {
    syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
    __errno_location: { args: [], returns: "ptr" },
  }).symbols;
}

let libc: ReturnType<typeof open> | undefined;

/** Throws with `name` and the error's code. An array is passed as a pointer to its bytes. */
export function syscall(name: string, number: number, ...args: Argument[]): number {
  libc ??= open();
  const errno = libc.__errno_location();
  const [a = 0, b = 0, c = 0, d = 0, e = 0] = args.map((arg) => (typeof arg === "number" ? arg : ptr(arg)));
  const result = libc.syscall(number, a, b, c, d, e);
  if (result >= 0) return result;
  throw new Error(`${name} failed: ${errno ? getSystemErrorName(-read.i32(errno)) : "unknown error"}`);
}
