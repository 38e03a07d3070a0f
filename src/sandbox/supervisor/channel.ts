// How a shell that is starting hands its seccomp listener to the supervisor. A descriptor can only be passed over a Unix
// socket, and Bun has no call for that.
import { ptr } from "bun:ffi";
import { CALLS, syscall } from "../syscalls.ts";

const [AF_UNIX, SOCK_DGRAM, SOCK_CLOEXEC] = [1, 2, 0x80000];
const [SOL_SOCKET, SCM_RIGHTS, MSG_CMSG_CLOEXEC] = [1, 1, 0x40000000];
/** The length in a `struct cmsghdr` that carries one descriptor. */
const CONTROL_BYTES = 20;
/** What is sent came as one argument of a program, and so is shorter than this. */
const MOST_BYTES = 1 << 18;

/** A socket in the abstract namespace, which leaves no file behind. */
export function openChannel(name: string, side: "bind" | "connect"): number {
  const socket = syscall("socket", CALLS.socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
  const address = Buffer.from(`\0\0\0${name}`);
  address.writeUInt16LE(AF_UNIX);
  syscall(side, CALLS[side], socket, address, address.length);
  return socket;
}

/** A `struct msghdr`, followed by the `iovec`, the control message and the data that it points to. */
function newMessage(dataBytes: number): { memory: Buffer; control: Int32Array; data: Buffer } {
  const [VECTOR, CONTROL, DATA] = [56, 72, 96];
  const bytes = new ArrayBuffer(DATA + dataBytes);
  const start = ptr(bytes);
  const fields = [0, 0, start + VECTOR, 1, start + CONTROL, CONTROL_BYTES, 0, start + DATA, dataBytes];
  new BigUint64Array(bytes, 0, fields.length).set(fields.map(BigInt));
  return { memory: Buffer.from(bytes), control: new Int32Array(bytes, CONTROL, 5), data: Buffer.from(bytes, DATA) };
}

export function sendDescriptor(socket: number, descriptor: number, text: string): void {
  const { memory, control, data } = newMessage(Buffer.byteLength(text));
  control.set([CONTROL_BYTES, 0, SOL_SOCKET, SCM_RIGHTS, descriptor]);
  data.write(text);
  syscall("sendmsg", CALLS.sendmsg, socket, memory);
}

/** Gives nothing for a message that has no descriptor. */
export function receiveDescriptor(socket: number): { descriptor: number; text: string } | undefined {
  const { memory, control, data } = newMessage(MOST_BYTES);
  const length = syscall("recvmsg", CALLS.recvmsg, socket, memory, MSG_CMSG_CLOEXEC);
  const [, , , type, descriptor = -1] = control;
  return type === SCM_RIGHTS ? { descriptor, text: data.toString("utf8", 0, length) } : undefined;
}
