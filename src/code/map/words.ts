// The words of code and of queries, in a form that lets `parseHeaders` meet "header parsing".

const WORD = /[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}|\d{3,}|[^\P{L}\0-\x7f]{2,}/gu;
const ENDING = /(?<=...)(?:ations?|ate[ds]?|ating|ions?|ings?|ers?|ors?|ies|ied|e[ds]?|y|(?<!s)s)$/;
const FILLER = new Set(
  "the and for with from that this not are was when into its has have of to in on is it be as at by or an if".split(
    " ",
  ),
);

function stemOf(word: string): string {
  const stem = word.toLowerCase();
  return FILLER.has(stem) ? "" : stem.replace(ENDING, "").replace(/(?<=..)(.)\1$/, "$1");
}

/** How often each stem occurs. */
export function countWords(text: string, weight = 1, counts = new Map<string, number>()): Map<string, number> {
  const written = new Map<string, number>();
  for (const word of text.match(WORD) ?? []) written.set(word, (written.get(word) ?? 0) + weight);
  for (const [word, count] of written) {
    const stem = stemOf(word);
    if (stem) counts.set(stem, (counts.get(stem) ?? 0) + count);
  }
  return counts;
}

/** Names of several words, such as `parse_headers`. Whole, each says more than its words do. */
export function compoundNames(text: string): string[] {
  return (text.match(/\w+/g) ?? []).filter(isCompound);
}

export const isCompound = (name: string): boolean => /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^_]_+[^_]/.test(name);
