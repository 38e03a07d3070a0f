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

export interface Listener<Incoming> {
  message(message: Incoming): void;
  /** A line that is not JSON, is too long, or made `message` throw. */
  garbage(): void;
  drained?(): void;
  closed(): void;
}

interface Ends {
  listener: Listener<never>;
  unsent: Buffer[];
  unsentBytes: number;
  partial: Buffer[];
  partialBytes: number;
}

function flush(socket: Socket<Ends>): void {
  const ends = socket.data;
  for (let next = ends.unsent[0]; next; next = ends.unsent[0]) {
    const written = Math.max(0, socket.write(next));
    ends.unsentBytes -= written;
    if (written < next.length) {
      ends.unsent[0] = next.subarray(written);
      return;
    }
    ends.unsent.shift();
  }
}

function receive(ends: Ends, chunk: Buffer): void {
  let start = 0;
  for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
    const line = ends.partial.length ? Buffer.concat([...ends.partial, chunk.subarray(start, end)]) : undefined;
    [ends.partial, ends.partialBytes] = [[], 0];
    ends.listener.message(JSON.parse(line?.toString() ?? chunk.toString("utf8", start, end)) as never);
  }
  if (start === chunk.length) return;
  ends.partial.push(Buffer.from(chunk.subarray(start)));
  ends.partialBytes += chunk.length - start;
  if (ends.partialBytes > MAX_LINE_BYTES) throw new RangeError("line too long");
}

/** The handlers for `Bun.listen` or `Bun.connect`. `opened` is given each new connection. */
export function wireHandlers<Incoming, Outgoing>(
  opened: (wire: Wire<Outgoing>) => Listener<Incoming>,
): SocketHandler<Ends> {
  return {
    open(socket) {
      const ends = { unsent: [] as Buffer[], unsentBytes: 0, partial: [], partialBytes: 0 };
      socket.data = ends as unknown as Ends;
      socket.data.listener = opened({
        send(message) {
          const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
          ends.unsentBytes += bytes.length;
          if (ends.unsent.push(bytes) === 1) flush(socket);
        },
        backlog: () => ends.unsentBytes,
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
