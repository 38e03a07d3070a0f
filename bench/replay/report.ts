// Counts the replay's outcomes and prints them as Markdown.

export function tally() {
  const tables = { totals: {}, mistakes: {}, syntax: {}, breaks: {} };
  return {
    tables,
    /** Counts each fact that is true, in one row of one table. */
    add([table, name], facts) {
      tables[table][name] ??= {};
      const row = tables[table][name];
      for (const [fact, holds] of Object.entries(facts)) row[fact] = (row[fact] ?? 0) + Number(holds);
    },
  };
}

const share = (part = 0, whole = 0) => (whole ? `${part} (${((100 * part) / whole).toFixed(2)}%)` : "0");

function printTable(header, rows) {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`${lines.join("\n")}\n`);
}

/** True if every goal is met. */
export function printReport({ totals, mistakes, syntax, breaks }) {
  const { commits, inexpressible = 0, unique = 0, applied = 0, wrong = 0 } = totals.all;
  const sum = (fact) => Object.values(syntax).reduce((total, row) => total + (row[fact] ?? 0), 0);
  const all = Object.fromEntries(["valid", "warned", "broken", "caught"].map((fact) => [fact, sum(fact)]));
  printTable(
    ["Mistake", "Edits", "With unique searches", "Of those, applied", "Wrong results"],
    Object.entries(mistakes).map(([name, row]) => [
      name,
      row.edits,
      row.unique,
      share(row.applied, row.unique),
      row.wrong,
    ]),
  );
  printTable(
    ["Syntax", "Valid results", "Warned", "Broken edits", "Caught"],
    [...Object.entries(syntax).sort(), ["all", all]].map(([name, { valid, warned, broken = 0, caught }]) => [
      name,
      valid,
      share(warned, valid),
      broken,
      share(caught, broken),
    ]),
  );
  printTable(
    ["Break", "Edits", "Caught"],
    Object.entries(breaks).map(([name, row]) => [name, row.broken, share(row.caught, row.broken)]),
  );
  console.log(`${commits} commits; ${inexpressible} changes left out for their line ends or BOM.`);
  console.log(`Wrong results: ${wrong}. Applied: ${share(applied, unique)}. Warned: ${share(all.warned, all.valid)}.`);
  return wrong === 0 && applied >= 0.99 * unique && all.warned <= 0.01 * all.valid;
}
