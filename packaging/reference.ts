// Writes the tool and command-line references from the code: bun run docs
import { join } from "node:path";
import { buildProgram } from "../src/cli/program.ts";
import { type CommandUsage, usageOf } from "../src/setup/usage.ts";
import { describeTool } from "../src/tools/listing.ts";
import { PROMPTS } from "../src/tools/prompts.ts";
import { TOOLS } from "../src/tools/registry.ts";
import type { Tool } from "../src/tools/tool.ts";
import { wcgwEditors } from "../src/tools/wcgw/index.ts";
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

function table(head: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", "<br>")).join(" | ")} |`;
  return rows.length ? [[head, head.map(() => "---"), ...rows].map(line).join("\n")] : [];
}

const typeOf = (schema: Schema): string =>
  schema.items ? `list of ${typeOf(schema.items)}` : (schema.enum?.map(code).join(", ") ?? String(schema.type));

function fieldRows({ properties = {}, required = [] }: Schema, prefix = ""): string[][] {
  return Object.entries(properties).flatMap(([name, field]) => [
    [
      code(prefix + name),
      typeOf(field) + (required.includes(name) ? ", required" : ""),
      prose(field.description ?? ""),
    ],
    ...fieldRows(field.items ?? field, `${prefix}${name}${field.items ? "[]" : ""}.`),
  ]);
}

function toolPart(tool: Tool, heading: string): string[] {
  const hints = Object.entries(tool.annotations).map(([hint, value]) => code(`${hint}: ${value}`));
  const notes = [
    ...(tool.unlisted?.length ? [`Also accepted, and not advertised: ${tool.unlisted.map(code).join(", ")}.`] : []),
    ...(hints.length ? [`Annotations: ${hints.join(", ")}.`] : []),
  ];
  return [
    `${heading} ${tool.name}`,
    prose(tool.description).replace(/^=/gm, "\\=").replace(/^>/gm, "\\>").replaceAll("\n", "  \n"),
    ...table(["Field", "Type", "Notes"], fieldRows(describeTool(tool).inputSchema)),
    ...notes,
  ];
}

function toolsPage(): string[] {
  return [
    "# Tools",
    GENERATED,
    "This is what a model is told. The rules behind it are in [terminal](terminal.md), [files](files.md), " +
      "[code map](codemap.md), [images](images.md), [context](context.md) and [undo](undo.md).",
    [
      "- `thread_id` names a conversation's workspace, mode and shells. On stdio it defaults to the thread last used.",
      "- Arguments are coerced toward their type: a list, number or boolean sent as a JSON string is parsed, a lone " +
        "string is a list of one, `null` means absent, and unknown fields are ignored. A string is never parsed.",
      "- A reply is text or an image. Facts for programs are lines of the form `name = value`.",
      "- A failure has `isError`, names the cause and the next step, and has changed nothing. A non-zero exit code is " +
        "not a failure.",
      "- A reply that is cut to its token budget (`--max-tokens`) says what was left out and which call gets it.",
    ].join("\n"),
    ...TOOLS.filter((tool) => !wcgwEditors.includes(tool)).flatMap((tool) => toolPart(tool, "##")),
    "## wcgw's editing tools",
    "These can always be called. `--tools wcgw` advertises them in place of `EditFiles`.",
    ...wcgwEditors.flatMap((tool) => toolPart(tool, "###")),
    "## Prompts",
    ...table(
      ["Prompt", "Purpose"],
      PROMPTS.map(({ name, description }) => [code(name), prose(description)]),
    ),
  ];
}

function commandPart(command: CommandUsage): string[] {
  const flags = ownFlags(command);
  const width = flags.some((flag) => flag.variable) ? 3 : 2;
  const rows = [
    ...command.operands.map((operand) => [code(operand.name), prose(explain(operand, code))]),
    ...flags.map((flag) => [code(flag.usage), prose(explain(flag, code)), flag.variable ? code(flag.variable) : ""]),
  ];
  return [
    `## belay ${command.name}`,
    `    belay ${command.name} ${command.synopsis}`,
    prose(sentence(command.description)),
    ...table(
      ["Argument", "Meaning", "Variable"].slice(0, width),
      rows.map((row) => row.slice(0, width)),
    ),
  ];
}

function commandLinePage(program: CommandUsage): string[] {
  return [
    "# Command line",
    GENERATED,
    "Plain `belay` is `belay serve`, and takes its flags. Every command takes `--help` and `--version`. A flag wins " +
      "over its variable; `0`, `false`, `no`, `off` or nothing in the variable of a switch leaves it off.",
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
