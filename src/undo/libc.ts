// The few system calls that Bun does not offer. None is variadic, which `bun:ffi` cannot call on Apple silicon.
import { dlopen, type FFIFunction, FFIType, type Library } from "bun:ffi";
import { MAC } from "../runtime/platform.ts";
import { lazy } from "../runtime/resources.ts";

const { i32, i64, i64_fast: size, ptr, u32, u64 } = FFIType;

function onFirstUse<Calls extends Record<string, FFIFunction>>(calls: Calls): () => Library<Calls>["symbols"] {
  const library = lazy(() => dlopen(MAC ? "libSystem.B.dylib" : "libc.so.6", calls));
  return () => library().symbols;
}

/** The calls for extended attributes have macOS's signatures. Linux ignores the arguments that it does not have. */
export const libc = onFirstUse({
  lockf: { args: [i32, i32, i64], returns: i32 },
  lseek: { args: [i32, i64, i32], returns: size },
  listxattr: { args: [ptr, ptr, i64, i32], returns: size },
  getxattr: { args: [ptr, ptr, ptr, i64, u32, i32], returns: size },
  setxattr: { args: [ptr, ptr, ptr, i64, u32, i32], returns: i32 },
  removexattr: { args: [ptr, ptr, i32], returns: i32 },
} as const);

export const linuxLibc = onFirstUse({
  inotify_init1: { args: [i32], returns: i32 },
  inotify_add_watch: { args: [i32, ptr, u32], returns: i32 },
  inotify_rm_watch: { args: [i32, i32], returns: i32 },
  fanotify_init: { args: [u32, u32], returns: i32 },
  fanotify_mark: { args: [i32, u32, u64, i32, ptr], returns: i32 },
  name_to_handle_at: { args: [i32, ptr, ptr, ptr, i32], returns: i32 },
  clock_gettime: { args: [i32, ptr], returns: i32 },
  read: { args: [i32, ptr, i64], returns: size },
} as const);
