// Turns what a model sent into what a tool declared, or says what is wrong with it.
import type * as z from "zod";
import { isRecord } from "../runtime/collections.ts";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import type { Tool } from "./tool.ts";

/** Fields in which an empty string means that the model had nothing to say. */
const ID_OR_PATH = /(^|_)(id|path|revision|cursor|encoding|to|resume)$/;
const SHOWN_ISSUES = 5;

/** The value that a string spells in JSON; anything else as it is. */
export function unquoted(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const folded = (choice: string): string => choice.trim().toLowerCase().replaceAll("-", "_");

/** Converts `value` to the type that `schema` declares. What cannot be converted is left for the schema to refuse. */
export function coerce(schema: z.core.$ZodType, value: unknown): unknown {
  if (value === null || value === undefined) return undefined;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional" || def.type === "default") return coerce(def.innerType, value);
  if (def.type === "string") return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
  if (value === "" || value === "null") return undefined;
  switch (def.type) {
    case "number":
      return unquoted(value);
    case "boolean":
      return typeof value === "string" ? unquoted(value.toLowerCase()) : value;
    case "enum":
      return Object.values(def.entries).find((choice) => folded(String(choice)) === folded(String(value))) ?? value;
    case "array": {
      const parsed = unquoted(value);
      const items: unknown[] = Array.isArray(parsed) ? parsed : [value];
      return items.map((item) => coerce(def.element, item)).filter((item) => item !== undefined);
    }
    case "object":
      return coerceFields(def.shape, unquoted(value));
    default:
      return value;
  }
}

function coerceFields(shape: z.core.$ZodShape, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const fields: Record<string, unknown> = {};
  for (const name of Object.keys(value)) {
    if (!Object.hasOwn(shape, name)) continue;
    const schema = shape[name] as z.core.$ZodType;
    const field = value[name] === "" && ID_OR_PATH.test(name) ? undefined : coerce(schema, value[name]);
    if (field !== undefined) fields[name] = field;
  }
  return fields;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = issue.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  const missing = issue.code === "invalid_type" && issue.message.endsWith("undefined");
  const problem = missing ? `missing (${issue.expected})` : issue.message.replace(/^Invalid \w+: /, "");
  return `${field.slice(1)}: ${brief(problem, 400)}`;
}

export function parseArguments(tool: Tool, raw: Record<string, unknown>): z.output<Tool["schema"]> {
  const result = tool.schema.safeParse(coerce(tool.schema, tool.reshape?.(raw) ?? raw));
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, SHOWN_ISSUES).map(describeIssue);
  throw new Refusal(`Wrong arguments for ${tool.name}. Correct them and call again.\n${issues.join("\n")}`);
}
