import { expect, test } from "bun:test";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import * as fc from "fast-check";
import { clientProfile } from "../../src/mcp/handshake.ts";
import { idAtEdges, readMessage } from "../../src/mcp/message.ts";
import { lineReader } from "../../src/mcp/stdio.ts";
import { seeded } from "../support/checks.ts";

const bytesOf = (value) => Buffer.from(JSON.stringify(value));
const ids = fc.oneof(fc.nat(), fc.stringMatching(/^[\w:-]{1,36}$/));

function parsedFrom(chunks, limit) {
  const parsed = [];
  const feed = lineReader((line) => parsed.push(line), limit);
  for (const chunk of chunks) feed(chunk);
  return parsed;
}

test("where the stream is cut never changes what is read, over the limit or under it", () => {
  const request = fc
    .tuple(ids, fc.string({ unit: "grapheme", maxLength: 20 }), fc.nat(300), fc.boolean())
    .map(([id, word, times, idFirst]) => {
      const rest = { jsonrpc: "2.0", method: "ping", params: { id: "inner", text: word.repeat(times) } };
      return idFirst ? { id, ...rest } : { ...rest, id };
    });
  fc.assert(
    fc.property(fc.array(request, { maxLength: 6 }), fc.array(fc.nat(20_000)), (requests, cuts) => {
      const stream = Buffer.from(requests.map((message) => `${JSON.stringify(message)}\n`).join(""));
      const places = [0, ...cuts.toSorted((a, b) => a - b), Infinity];
      const parsed = parsedFrom(
        places.slice(1).map((end, index) => stream.subarray(places[index], end)),
        2000,
      );
      const expected = requests.map((message) =>
        bytesOf(message).length > 2000 ? { refusal: expect.objectContaining({ id: message.id }) } : { message },
      );
      expect(parsed).toEqual(expected);
    }),
    seeded(),
  );
});

test("an id inside the arguments is never taken for the request's", () => {
  fc.assert(
    fc.property(fc.jsonValue(), ids, (value, id) => {
      const bytes = bytesOf({ method: "tools/call", params: { text: `,"id":${id}}`, value, id } });
      expect(idAtEdges(bytes, bytes)).toBe(null);
    }),
    seeded(),
  );
});

test("whatever request is passed on, the SDK can read", () => {
  const loose = (usual) => fc.oneof({ arbitrary: usual, weight: 4 }, { arbitrary: fc.jsonValue(), weight: 1 });
  const meta = fc.record(
    { progressToken: loose(ids), "io.modelcontextprotocol/related-task": fc.jsonValue() },
    { requiredKeys: [] },
  );
  const params = fc.record({ name: loose(fc.string()), arguments: loose(fc.json()), _meta: loose(meta) });
  const method = loose(fc.constantFrom("tools/call", "ping"));
  let passed = 0;
  fc.assert(
    fc.property(fc.record({ id: loose(ids), method, params: loose(params), extra: fc.nat() }), (fields) => {
      const { message, refusal } = readMessage(bytesOf({ jsonrpc: "2.0", ...fields }));
      if (refusal) return void expect(refusal.error.message).toMatch(/^Invalid (request|params)/);
      JSONRPCMessageSchema.parse(message);
      passed++;
    }),
    seeded(500),
  );
  expect(passed).toBeGreaterThan(50);
});

test("a client that can only open URLs is not asked through a form", () => {
  const canAsk = (elicitation) => clientProfile({}, { elicitation }).canAsk;
  expect([{}, { form: {} }, { form: {}, url: {} }, { url: {} }, undefined].map(canAsk)).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});
