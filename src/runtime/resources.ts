// The one owner of what this process keeps open: databases, guardian connections, workspace trackers and workers.
// A module declares how its resource is opened and closed. The owner holds the open ones, and has no other logic.

export interface Resource<Value> {
  /** Opens it on first use, and again after `close`. */
  get(): Value;
  /** Nothing unless it is open. */
  peek(): Value | undefined;
  close(): void;
}

/** In the order in which they were opened. */
const open = new Map<Resource<unknown>, unknown>();

export function resource<Value>(create: () => Value, dispose?: (value: Value) => void): Resource<Value> {
  const handle: Resource<Value> = {
    get() {
      if (!open.has(handle)) open.set(handle, create());
      return open.get(handle) as Value;
    },
    peek: () => open.get(handle) as Value | undefined,
    close() {
      const value = handle.peek();
      if (open.delete(handle)) dispose?.(value as Value);
    },
  };
  return handle;
}

/** Closes everything, newest first, since a resource may need older ones while it closes. */
export function closeResources(): void {
  for (const handle of [...open.keys()].reverse()) {
    try {
      handle.close();
    } catch (error) {
      console.error("belay: could not close a resource:", error);
    }
  }
}

/** For a value that is costly to compute and has nothing to close. */
export function lazy<Value>(compute: () => Value): () => Value {
  let computed: { value: Value } | undefined;
  return () => {
    computed ??= { value: compute() };
    return computed.value;
  };
}
