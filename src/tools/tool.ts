// What a tool is. Nothing here knows the MCP SDK.
import * as z from "zod";
import type { Call, Context } from "../app/context.ts";
import type { Capability } from "../policy/principal.ts";

// zod would otherwise write and compile a function for each schema, the SDK's too, which pays only after thousands of uses.
z.config({ jitless: true });

export interface Reply {
  text: string;
  image?: { data: string; mimeType: string };
  isError?: boolean;
  /** The tool has redacted all of the text and held it to the budget, which spares a long reply two more passes. */
  vetted?: boolean;
  /** For the client itself, as the result's `_meta`. The model does not see it. */
  meta?: Record<string, unknown>;
}

const threadIdField = { thread_id: z.string().optional() };

/** A tool's checked arguments. Every tool takes `thread_id`. */
export type Params<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape & typeof threadIdField>>;

interface Declaration {
  name: string;
  description: string;
  annotations: {
    readOnlyHint?: boolean;
    destructiveHint?: boolean;
    idempotentHint?: boolean;
    openWorldHint?: boolean;
  };
  /** The value of `--tools` under which it is advertised, if not all. It can be called under any. */
  family?: "belay" | "wcgw";
  /** Fields that are accepted for the sake of other tools' prompts, and left out of the advertised schema. */
  unlisted?: string[];
  /** Rearranges raw arguments before they are coerced and checked. */
  reshape?(raw: Record<string, unknown>): Record<string, unknown>;
  /** The reply's token budget, where it is not the usual one. */
  tokens?: number;
}

/** `handle` throws a `Refusal` to fail. A tool that opens threads is called before there is one. */
type Handler<Arguments> =
  | { capability: Exclude<Capability, "thread">; handle(context: Context, params: Arguments): Promise<Reply> }
  | { capability: "thread"; handle(call: Call, params: Arguments): Promise<Reply> };

export type Tool = Declaration & { schema: z.ZodObject } & Handler<Record<string, unknown>>;

export function defineTool<Shape extends z.ZodRawShape>({
  fields,
  ...tool
}: Declaration & { fields: Shape } & Handler<Params<Shape>>): Tool {
  return { ...tool, schema: z.object({ ...fields, ...threadIdField }) } as Tool;
}
