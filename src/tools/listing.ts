// The tools as `tools/list` shows them.
import type * as z from "zod";
import type { Connection } from "../app/context.ts";
import { advertisedTools } from "./registry.ts";
import type { Tool } from "./tool.ts";

export interface ToolListing extends Pick<Tool, "name" | "description" | "annotations"> {
  inputSchema: { type: "object"; properties: Record<string, object>; required?: string[] };
}

function objectSchema(fields: [string, z.ZodType][]): ToolListing["inputSchema"] {
  const required = fields.filter(([, field]) => !field._zod.optin).map(([name]) => name);
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, plainSchema(field)]));
  return { type: "object", properties, ...(required.length ? { required } : {}) };
}

/**
 * Types and descriptions only. Limits and defaults would cost tokens in every chat, and the argument check enforces them
 * anyway. zod's own converter would add a tenth to the start.
 */
function plainSchema(schema: z.ZodType): object {
  const { def } = (schema as unknown as z.core.$ZodTypes)._zod;
  const own = schema.description ? { description: schema.description } : {};
  switch (def.type) {
    case "optional":
    case "default":
      return { ...own, ...plainSchema(def.innerType as z.ZodType) };
    case "string":
    case "boolean":
      return { ...own, type: def.type };
    case "number":
      return { ...own, type: (schema as z.ZodNumber).format === "safeint" ? "integer" : "number" };
    case "enum":
      return { ...own, type: "string", enum: Object.values(def.entries) };
    case "array":
      return { ...own, type: "array", items: plainSchema(def.element as z.ZodType) };
    case "object":
      return { ...own, ...objectSchema(Object.entries(def.shape as Record<string, z.ZodType>)) };
    default:
      throw new TypeError(`Model APIs take only plain schemas, and ${def.type} is none.`);
  }
}

export function describeTool({ name, description, annotations, schema, unlisted }: Tool): ToolListing {
  const listed = Object.entries(schema.shape).filter(([field]) => !unlisted?.includes(field));
  return { name, description, inputSchema: objectSchema(listed), annotations };
}

export function toolListings(connection: Connection): ToolListing[] {
  return advertisedTools(connection).map(describeTool);
}
