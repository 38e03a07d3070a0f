// What a tool is, and what it is given. Nothing here knows the MCP SDK.
import * as z from "zod";
import type { ClientRequest } from "../app/context.ts";
import type { Budget } from "../text/budget.ts";

export interface Call extends ClientRequest {
  budget: Budget;
}

export interface Reply {
  text: string;
  image?: { data: string; mimeType: string };
  isError?: boolean;
  /** The tool has redacted all of the text and held it to the budget, which spares a long reply two more passes. */
  vetted?: boolean;
}

export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  schema: Schema;
  annotations: {
    readOnlyHint?: boolean;
    destructiveHint?: boolean;
    idempotentHint?: boolean;
    openWorldHint?: boolean;
  };
  /** Fields that are accepted for the sake of other tools' prompts, and left out of the advertised schema. */
  unlisted?: string[];
  /** Rearranges raw arguments before they are coerced and checked. */
  reshape?(raw: Record<string, unknown>): Record<string, unknown>;
  /** The reply's token budget, where it is not the usual one. */
  tokens?: number;
  /** Throws a `Refusal` to fail. */
  run(args: z.output<Schema>, call: Call): Promise<Reply>;
}

export const defineTool = <Schema extends z.ZodObject>(tool: Tool<Schema>): Tool<Schema> => tool;

export const threadIdField = z.string().optional();
