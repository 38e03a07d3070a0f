// The comparisons with peers as an SVG: a group of bars for each row, on a linear scale of its own.
import { amount } from "./report.ts";

const [WIDTH, MARGIN, COLUMNS, GUTTER] = [880, 24, 2, 32];
const [NAMES, VALUES, BAR, PITCH, HEADING] = [140, 96, 13, 19, 44];
const PANEL = (WIDTH - 2 * MARGIN - (COLUMNS - 1) * GUTTER) / COLUMNS;

const text = (x, y, content, style = "") => `<text x="${x}" y="${y}" ${style}>${Bun.escapeHTML(content)}</text>`;

function panel({ title, sides, unit }, left, top) {
  const longest = Math.max(...sides.map(({ median }) => median));
  const bars = sides.flatMap(({ name, median }, index) => {
    const y = top + 12 + index * PITCH;
    const length = Math.max(1, Math.round(((PANEL - NAMES - VALUES) * median) / longest));
    const [fill, weight] = index ? ["#afb8c1", ""] : ["#0969da", 'font-weight="bold"'];
    return [
      text(left, y + 11, name, weight),
      `<rect x="${left + NAMES}" y="${y}" width="${length}" height="${BAR}" fill="${fill}"/>`,
      text(left + NAMES + length + 6, y + 11, amount(median, unit), weight),
    ];
  });
  return [text(left, top, title.replaceAll("`", ""), 'font-size="13" font-weight="bold"'), ...bars];
}

export function chart(rows) {
  const compared = rows.filter(({ sides }) => sides);
  const pitch = HEADING + PITCH * Math.max(...compared.map(({ sides }) => sides.length));
  const height = 2 * MARGIN + 16 + pitch * Math.ceil(compared.length / COLUMNS);
  const panels = compared.flatMap((row, index) =>
    panel(row, MARGIN + (index % COLUMNS) * (PANEL + GUTTER), MARGIN + 48 + Math.floor(index / COLUMNS) * pitch),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img"`,
    ' font-family="system-ui, DejaVu Sans, sans-serif" font-size="12" fill="#1f2328">',
    "<title>Belay beside its peers</title>",
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="#fff"/>`,
    text(MARGIN, MARGIN + 10, "Medians; shorter is better. Each group has its own scale, from zero.", 'fill="#59636e"'),
    ...panels,
    "</svg>\n",
  ].join("\n");
}
