// Why a file is left out of an answer, and how a reply says so.
import { Refusal } from "../../runtime/refusal.ts";

const CAUSES = {
  large: "over 2 MiB",
  slow: "over 2 s to parse",
  deep: "nested too deeply",
  minified: "minified",
  binary: "binary",
  crashed: "failed in the parser",
  unreadable: "unreadable",
  special: "not a regular file",
  unsupported: "in an unsupported language",
  link: "symlink",
};

export type Skip = keyof typeof CAUSES;

export interface Skipped {
  why: Skip;
  /** As the reply shows it. */
  path?: string;
}

export const isSkip = (value: unknown): value is Skip => typeof value === "string";

/** One line that counts the files by cause, with an example of each. */
export function describeSkipped(skipped: Skipped[]): string[] {
  const parts = [...Map.groupBy(skipped, ({ why }) => why)].map(([why, files]) => {
    const example = files[0]?.path ? ` (${files[0].path}${files.length > 1 ? ", …" : ""})` : "";
    return `${files.length} ${CAUSES[why]}${example}`;
  });
  return parts.length ? [`skipped = ${parts.sort().join(", ")}`] : [];
}

export function unparsable(path: string, why: Skip): Refusal {
  return new Refusal(`${path} was not parsed: ${CAUSES[why]}. Search it with grep, or read it by line range.`);
}
