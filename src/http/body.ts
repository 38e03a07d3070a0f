// The body of a request, within its limits of size and time, and the body of a refusal.
import { fault, type Id, MAX_REQUEST_BYTES, type Message, readMessage, tooLarge } from "../mcp/message.ts";

const BODY_SECONDS = 30;
const SERVER_ERROR = -32000;

/** `wait` is the seconds after which trying again may help. */
export function refuse(status: number, cause: string, { id, wait }: { id?: Id; wait?: number } = {}): Response {
  const headers = wait ? { "retry-after": String(wait) } : undefined;
  return Response.json(fault(id ?? null, cause, SERVER_ERROR), { status, headers });
}

/** Undefined when the body is over the limit. */
async function bytesOf(request: Request): Promise<Uint8Array | undefined> {
  const declared = request.headers.get("content-length");
  if (declared !== null) return Number(declared) > MAX_REQUEST_BYTES ? undefined : request.bytes();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function messageIn(request: Request): Promise<Message | Response> {
  const deadline = Promise.withResolvers<never>();
  const late = setTimeout(deadline.reject, BODY_SECONDS * 1000);
  try {
    const bytes = await Promise.race([bytesOf(request), deadline.promise]);
    if (!bytes) return Response.json(tooLarge(null), { status: 413 });
    const reading = readMessage(bytes);
    return "fault" in reading ? Response.json(reading.fault, { status: 400 }) : reading.message;
  } catch {
    const cause = request.signal.aborted ? "was cut off" : `did not arrive within ${BODY_SECONDS} s`;
    console.error(`belay: dropped a request whose body ${cause}`);
    return refuse(408, `The request's body ${cause}. Nothing was done; send it again.`);
  } finally {
    clearTimeout(late);
  }
}
