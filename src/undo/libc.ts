// The few system calls that Bun does not offer. None is variadic, which `bun:ffi` cannot call on Apple silicon.
import { dlopen, type FFIFunction, FFIType, type Library } from "bun:ffi";

const { i32, i64, i64_fast: size, ptr, u32 } = FFIType;

function onFirstUse<Calls extends Record<string, FFIFunction>>(calls: Calls): () => Library<Calls>["symbols"] {
  let library: Library<Calls> | undefined;
  return () => {
    library ??= dlopen(process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6", calls);
    return library.symbols;
  };
}

export const libc = onFirstUse({
  lockf: { args: [i32, i32, i64], returns: i32 },
  lseek: { args: [i32, i64, i32], returns: size },
  // Only macOS reads the last argument.
  listxattr: { args: [ptr, ptr, i64, i32], returns: size },
} as const);

/** Linux only. */
export const inotify = onFirstUse({
  inotify_init1: { args: [i32], returns: i32 },
  inotify_add_watch: { args: [i32, ptr, u32], returns: i32 },
  inotify_rm_watch: { args: [i32, i32], returns: i32 },
  read: { args: [i32, ptr, i64], returns: size },
} as const);
