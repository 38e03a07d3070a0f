// Writes a report to standard output. What a model wrote must not act on the person's terminal, also not through a pager.
import { styleText } from "node:util";
import { codeOf } from "../../runtime/refusal.ts";
import { visible } from "../../text/wording.ts";

const COLOURS: Record<string, "green" | "red" | "cyan"> = { "+": "green", "-": "red", "@": "cyan" };

const inColour = (): boolean => Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** A reader such as `head` may leave early. */
export function exitWithReader(): void {
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
}

/** The lines of a diff are coloured by their first character. */
export async function print(lines: string[], heading?: string): Promise<void> {
  const colours = inColour();
  const styled = (line: string, style?: Parameters<typeof styleText>[0]): string =>
    colours && style ? styleText(style, visible(line), { validateStream: false }) : visible(line);
  const all = [
    ...(heading ? [styled(heading, "bold")] : []),
    ...lines.map((line) => styled(line, COLOURS[line.charAt(0)])),
  ];
  if (all.length) await new Promise((done) => process.stdout.write(`${all.join("\n")}\n`, done));
}
