// The tools as `tools/list` shows them.
import * as z from "zod";
import type { Connection } from "../app/context.ts";
import { advertisedTools } from "./registry.ts";
import type { Tool } from "./tool.ts";

export interface ToolListing extends Pick<Tool, "name" | "description" | "annotations"> {
  inputSchema: { type: "object"; properties: Record<string, object>; required?: string[] };
}

/** Keywords that cost tokens in every chat and that the argument check enforces anyway. */
const NOISE = ["$schema", "additionalProperties", "minimum", "maximum", "minLength", "minItems", "maxItems", "default"];

function plainSchema(tool: Tool): ToolListing["inputSchema"] {
  const listed = Object.entries(tool.schema.shape).filter(([name]) => !tool.unlisted?.includes(name));
  const override = ({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void => {
    for (const keyword of NOISE) delete jsonSchema[keyword];
  };
  const { $schema: _, ...schema } = z.toJSONSchema(z.object(Object.fromEntries(listed)), { io: "input", override });
  return schema as ToolListing["inputSchema"];
}

export function describeTool(tool: Tool): ToolListing {
  const { name, description, annotations } = tool;
  return { name, description, inputSchema: plainSchema(tool), annotations };
}

export function listTools(connection: Connection): ToolListing[] {
  return advertisedTools(connection).map(describeTool);
}
