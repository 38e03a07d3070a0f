// Finds secrets in text that is escaped, such as `password%3D…` in a redirect's address, by scanning it decoded.
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";

/** An ASCII character as a URL, JSON, a string literal or HTML escapes it. */
const ESCAPE = /(?:%|\\u00|\\x|&#x)([2-7][\da-f])(?:(?<=&#x..);)?|&#(3[2-9]|[4-9]\d);/gi;
const LONGEST_RUN = 8192;
const RUN = new RegExp(String.raw`[^\s"']{1,${LONGEST_RUN}}`, "y");

/** The decoded text, and for each of its offsets the one in `run`. */
function decode(run: string): { plain: string; offsets: number[] } {
  const offsets: number[] = [];
  let at = 0;
  const keepUntil = (end: number): void => {
    while (at < end) offsets.push(at++);
  };
  const plain = run.replace(ESCAPE, (whole, hex, decimal, index) => {
    keepUntil(index + 1);
    at = index + whole.length;
    return String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number(decimal));
  });
  keepUntil(run.length + 1);
  return { plain, offsets };
}

/** `scan` is given each run of text that has an escaped `=` or `:`, with one level of escapes undone. */
export function escapedRule(scan: (plain: string) => Secret[]): SecretRule {
  return {
    leads: ["%3d", "%3a", "%253d", "%253a", "\\u003d", "\\x3d", "&#61;", "&#x3d;"],
    anyCase: true,
    find(text, index, _lead, found, floor) {
      const before = lineBefore(text, index, Math.min(200, index - floor));
      const from = index - (/[^\s"']*$/.exec(before.slice(before.lastIndexOf(" ") + 1))?.[0].length ?? 0);
      const run = text.slice(from, index) + matchAt(RUN, text, index)?.[0];
      const { plain, offsets } = decode(run);
      // As part of a query, a value ends at the next parameter.
      for (const { start, end, kind } of scan(`?${plain}`))
        found.push({ start: from + (offsets[start - 1] ?? 0), end: from + (offsets[end - 1] as number), kind });
      return from + run.length;
    },
  };
}
