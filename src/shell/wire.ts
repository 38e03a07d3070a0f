// Lines of JSON on a socket, for both ends.
import type { Socket, SocketHandler } from "bun";

/** The longest message: a request of the largest size, escaped. */
const MAX_LINE_BYTES = 64 << 20;

export interface Wire<Outgoing> {
  send(message: Outgoing): void;
  /** Bytes that the other end has not taken yet. */
  backlog(): number;
  close(): void;
}

export interface WireListener<Incoming> {
  message(message: Incoming): void;
  /** A line that is not JSON, is too long, or made `message` throw. */
  garbage(): void;
  drained?(): void;
  closed(): void;
}

interface SocketState {
  listener: WireListener<never>;
  unsent: Buffer[];
  unsentBytes: number;
  partial: Buffer[];
  partialBytes: number;
}

function flush(socket: Socket<SocketState>): void {
  const state = socket.data;
  for (let next = state.unsent[0]; next; next = state.unsent[0]) {
    const written = Math.max(0, socket.write(next));
    state.unsentBytes -= written;
    if (written < next.length) {
      state.unsent[0] = next.subarray(written);
      return;
    }
    state.unsent.shift();
  }
}

function receive(state: SocketState, chunk: Buffer): void {
  let start = 0;
  for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
    const line = state.partial.length ? Buffer.concat([...state.partial, chunk.subarray(start, end)]) : undefined;
    [state.partial, state.partialBytes] = [[], 0];
    state.listener.message(JSON.parse(line?.toString() ?? chunk.toString("utf8", start, end)) as never);
  }
  if (start === chunk.length) return;
  state.partial.push(Buffer.from(chunk.subarray(start)));
  state.partialBytes += chunk.length - start;
  if (state.partialBytes > MAX_LINE_BYTES) throw new RangeError("line too long");
}

/** The handlers for `Bun.listen` or `Bun.connect`. `opened` is given each new connection. */
export function wireHandlers<Incoming, Outgoing>(
  opened: (wire: Wire<Outgoing>) => WireListener<Incoming>,
): SocketHandler<SocketState> {
  return {
    open(socket) {
      const state = { unsent: [] as Buffer[], unsentBytes: 0, partial: [], partialBytes: 0 };
      socket.data = state as unknown as SocketState;
      socket.data.listener = opened({
        send(message) {
          const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
          state.unsentBytes += bytes.length;
          if (state.unsent.push(bytes) === 1) flush(socket);
        },
        backlog: () => state.unsentBytes,
        close: () => void socket.end(),
      });
    },
    data(socket, chunk) {
      try {
        receive(socket.data, chunk);
      } catch {
        socket.data.listener.garbage();
      }
    },
    drain(socket) {
      flush(socket);
      if (!socket.data.unsentBytes) socket.data.listener.drained?.();
    },
    close: (socket) => socket.data?.listener.closed(),
    // A failed socket is closed next, and a failed `connect` rejects.
    error() {},
  };
}
