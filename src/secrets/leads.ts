// Finds the next of many literal texts. An alternation would do, but it reads ordinary source several times slower.

export interface Lead {
  index: number;
  lead: string;
}

export type LeadFinder = (text: string, from: number) => Lead | undefined;

const SLOTS = 1 << 16;
const slotAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) << 10) ^ (text.charCodeAt(at + 1) << 5) ^ text.charCodeAt(at + 2)) & (SLOTS - 1);

/** Leads have three characters or more. Of two that start at one place, the longer is found. */
export function leadFinder(leads: string[]): LeadFinder {
  const longestFirst = leads.toSorted((a, b) => b.length - a.length);
  const exact = new RegExp(longestFirst.map((lead) => RegExp.escape(lead)).join("|"), "y");
  // Every second place is tried, so it may be a lead's first character or its second.
  const likely = new Uint8Array(SLOTS);
  for (const lead of leads) {
    likely[slotAt(lead, 0)] = 1;
    for (let next = 0; next < (lead.length > 3 ? 1 : 128); next++)
      likely[slotAt(lead + String.fromCharCode(next), 1)] = 1;
  }
  function leadAt(text: string, index: number): Lead | undefined {
    exact.lastIndex = index;
    const match = exact.exec(text);
    return match ? { index, lead: match[0] } : undefined;
  }
  return (text, from) => {
    const last = text.length - 3;
    let at = from + 1;
    for (; at <= last; at += 2) {
      const found = likely[slotAt(text, at)] && (leadAt(text, at - 1) ?? leadAt(text, at));
      if (found) return found;
    }
    return leadAt(text, at - 1);
  };
}
