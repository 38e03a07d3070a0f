// Writes the tool and command-line references from the code: bun run docs
import { join } from "node:path";
import { buildProgram } from "../src/cli/program.ts";
import { type CommandUsage, usageOf } from "../src/setup/usage.ts";
import { describeTool } from "../src/tools/listing.ts";
import { PROMPTS } from "../src/tools/prompts.ts";
import { TOOLS } from "../src/tools/registry.ts";
import type { Tool } from "../src/tools/tool.ts";
import { explain, ownFlags, sentence } from "./man-page.ts";
import { root } from "./project.ts";

interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

const GENERATED = "<!-- Written from the code by `bun run docs`. -->";

const code = (text: string): string => `\`${text}\``;

/** Descriptions are plain text, in which Markdown would find tags and emphasis. */
const prose = (text: string): string =>
  text.replace(/`[^`]*`|[<*~$]/g, (found) => (found.length > 1 ? found : `\\${found}`));

const bullets = (items: string[]): string[] => (items.length ? [items.map((item) => `- ${item}`).join("\n")] : []);

/** What a field takes. Strings, the usual case, go unmarked. */
function typeOf({ type, items, enum: choices }: Schema): string | undefined {
  if (choices) return choices.map(code).join(", ");
  if (items) return items.type === "string" || items.type === "object" ? "list" : `list of ${items.type}s`;
  return type === "string" ? undefined : type;
}

/** One line for all the fields without a description, then one for each other. The fields of a list's items follow it. */
function fieldLines({ properties = {}, required = [] }: Schema): string[] {
  const fields = Object.entries(properties).filter(([name]) => name !== "thread_id");
  const label = ([name, field]: [string, Schema]): string => {
    const notes = [typeOf(field), required.includes(name) && "required"].filter(Boolean).join("; ");
    return notes ? `${code(name)} (${notes})` : code(name);
  };
  const hasOwnLine = ([, field]: [string, Schema]): boolean => Boolean(field.description || field.items?.properties);
  const bare = fields.filter((field) => !hasOwnLine(field));
  return [
    ...(bare.length ? [`- ${bare.map(label).join(", ")}`] : []),
    ...fields.filter(hasOwnLine).flatMap((entry) => {
      const { description, items = {} } = entry[1];
      const line = `- ${label(entry)}${description ? `: ${prose(description).replaceAll("\n", " ")}` : ""}`;
      return [line, ...fieldLines(items).map((inner) => `  ${inner}`)];
    }),
  ];
}

function toolPart(tool: Tool, heading: string): string[] {
  const unlisted = tool.unlisted?.length
    ? [`- Accepted but not advertised: ${tool.unlisted.map(code).join(", ")}`]
    : [];
  return [
    `${heading} ${tool.name}`,
    prose(tool.description).replace(/^=/gm, "\\=").replace(/^>/gm, "\\>").replaceAll("\n", "  \n"),
    [...fieldLines(describeTool(tool).inputSchema), ...unlisted].join("\n"),
  ];
}

function toolsPage(): string[] {
  const readOnly = TOOLS.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => code(name));
  return [
    "# Tools",
    GENERATED,
    "This is what a model is told. The rules behind it are in [terminal](terminal.md), [files](files.md), " +
      "[code map](codemap.md), [context](context.md) and [undo](undo.md).",
    ...bullets([
      "Every tool takes `thread_id`, which names a chat's workspace, mode and shells. On stdio it defaults to the " +
        "thread last used.",
      "A field is a string unless it says otherwise. A list, number or boolean may come as a string of JSON, a lone " +
        "string is a list of one, `null` means absent, and unknown fields are ignored.",
      "A reply is text or an image. Facts for programs are lines of the form `name = value`.",
      "A failure has `isError`, names the cause and the next step, and has changed nothing. A non-zero exit code is " +
        "not a failure.",
      "A reply that is cut to its budget says which call gets the rest.",
      `${readOnly.join(", ")} are marked read-only, so many clients run them without asking.`,
    ]),
    ...TOOLS.filter(({ family }) => family !== "wcgw").flatMap((tool) => toolPart(tool, "##")),
    "## wcgw's editing tools",
    "These can always be called. `--tools wcgw` advertises them in place of `EditFiles`.",
    ...TOOLS.filter(({ family }) => family === "wcgw").flatMap((tool) => toolPart(tool, "###")),
    "## Prompts",
    ...bullets(PROMPTS.map(({ name, description }) => `${code(name)}: ${prose(description)}`)),
  ];
}

function commandPart(command: CommandUsage): string[] {
  const flags = ownFlags(command);
  return [
    `## belay ${command.name}`,
    prose(sentence(command.description)),
    ...bullets([
      ...command.operands.map((operand) => `${code(`<${operand.name}>`)}: ${prose(explain(operand, code))}`),
      ...flags.map((flag) => `${code(flag.usage)}: ${prose(explain(flag, code))}`),
    ]),
  ];
}

function commandLinePage(program: CommandUsage): string[] {
  return [
    "# Command line",
    GENERATED,
    "Plain `belay` is `belay serve`, and takes its flags. Each of those flags is also a variable: `--no-rc` is " +
      "`BELAY_NO_RC`. A flag wins over its variable, and `0`, `false`, `no`, `off` or an empty value leaves a switch off.",
    ...program.commands.flatMap(commandPart),
  ];
}

/** The pages, by their paths in the project. */
export async function referencePages(): Promise<Record<string, string>> {
  return {
    "docs/tools.md": `${toolsPage().join("\n\n")}\n`,
    "docs/command-line.md": `${commandLinePage(usageOf(await buildProgram())).join("\n\n")}\n`,
  };
}

if (import.meta.main) {
  for (const [path, text] of Object.entries(await referencePages())) await Bun.write(join(root, path), text);
}
