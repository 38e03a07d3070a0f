// A scripted model on loopback, which speaks the three APIs that the clients use.

const events = (...items) =>
  new Response(items.map((item) => `data: ${typeof item === "string" ? item : JSON.stringify(item)}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });

const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content);

/** What the Responses API sends for a call, by the kind of tool, or for the end of the turn. */
function outputItem(call, id) {
  if (!call) return { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const { args, ...tool } = call;
  if (tool.name === "tool_search")
    return { type: "tool_search_call", call_id: id, execution: "client", arguments: args };
  if (typeof args === "string") return { type: "custom_tool_call", call_id: id, ...tool, input: args };
  return { type: "function_call", call_id: id, ...tool, arguments: JSON.stringify(args) };
}

/** For each API: the tools that a request offers, the last tool result in it, and a response with a call or without. */
const APIS = [
  {
    path: /\/chat\/completions$/,
    tools: (body) => (body.tools ?? []).map((tool) => ({ name: tool.function?.name })),
    result: (body) => textOf(body.messages.findLast(({ role }) => role === "tool")?.content),
    respond(call, id) {
      const called = call && { name: call.name, arguments: JSON.stringify(call.args) };
      const delta = call
        ? { tool_calls: [{ index: 0, id, type: "function", function: called }] }
        : { content: "Done." };
      const chunk = (choice) => ({ id, object: "chat.completion.chunk", created: 1, model: "m", choices: [choice] });
      return events(
        chunk({ index: 0, delta: { role: "assistant", ...delta } }),
        chunk({ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }),
        "[DONE]",
      );
    },
  },
  {
    path: /\/responses$/,
    tools: (body) =>
      [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])].flatMap(
        (tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? { name: tool.name ?? tool.type },
      ),
    result: (body) =>
      textOf(body.input.findLast(({ type }) => /^(function|custom_tool)_call_output$/.test(type))?.output),
    respond(call, id) {
      return events(
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item: outputItem(call, id) },
        { type: "response.completed", response: { id } },
      );
    },
  },
  {
    path: /:streamGenerateContent$/,
    tools: (body) =>
      (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => ({ name })),
    result(body) {
      const parts = body.contents.flatMap((content) => content.parts);
      const response = parts.findLast((part) => part.functionResponse)?.functionResponse.response;
      return response?.output ?? response?.error;
    },
    respond(call) {
      const part = call ? { functionCall: call } : { text: "Done." };
      return events({ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] });
    },
  },
];

/**
 * `script` is an async generator function. It is given the client's first request as `{ text, tools }`, yields
 * `[tool, args]` for each call, and gets back the text that the client passed on to the model.
 */
export function scriptedModel(script) {
  const ended = Promise.withResolvers();
  let [steps, count] = [undefined, 0];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const api = APIS.find(({ path }) => path.test(new URL(request.url).pathname));
      if (!api) return new Response("not scripted", { status: 404 });
      const text = await request.text();
      const [body, id] = [JSON.parse(text), `call_${++count}`];
      const tools = api.tools(body);
      // Clients also ask for a title or a summary, and offer no tools then.
      if (tools.length === 0) return api.respond(undefined, id);
      try {
        steps ??= script({ text, tools: tools.map(({ name }) => name) });
        const { done, value: [wanted, args] = [] } = await steps.next(api.result(body));
        if (done) ended.resolve();
        const tool = done ? undefined : tools.find(({ name }) => name?.endsWith(wanted));
        if (!done && !tool) throw new Error(`${wanted} is not among ${tools.map(({ name }) => name).join(", ")}`);
        return api.respond(tool && { ...tool, args }, id);
      } catch (error) {
        ended.resolve(error);
        return api.respond(undefined, id);
      }
    },
  });
  /** `ended` gives the script's error, if it had one. */
  return { url: `http://127.0.0.1:${server.port}`, ended: ended.promise, stop: () => server.stop(true) };
}
