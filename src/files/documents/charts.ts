// A chart as its title and a table of the data that the file keeps with it.
import { format, isDateFormat } from "numfmt";
import { childNamed, elementsIn, findAll, localName, paragraphsIn, textIn, type XmlElement } from "./archive.ts";
import { onOneLine, tableRow } from "./text.ts";

/** A number as a sheet shows it under a format such as `0.0%` or `d-mmm-yy`. */
export function shownNumber(value: number, pattern: string): string {
  // A column's width rounds a number with no format. Its 15 digits are what the sheet keeps.
  const plain = (): string => String(Number(value.toPrecision(15)));
  if (/^(General|@|)$/i.test(pattern)) return plain();
  try {
    // A currency's region, as in `[$€-407]`, does not change the separators: 1,234 would become 1.234.
    const own =
      pattern.includes("[$") && !isDateFormat(pattern) ? pattern.replace(/(\[\$[^\]-]*)-[^\]]*/g, "$1") : pattern;
    return format(own, value).trim().replace(/ {2,}/g, " ");
  } catch {
    return plain();
  }
}

const marker = (kind: string, title: string): string =>
  `[${kind && `${kind} `}chart${title && `: ${onOneLine(title)}`}]`;

const titleOf = (parent: XmlElement | undefined): string => {
  const title = childNamed(parent, "title");
  return paragraphsIn(title) || findAll(title, "v").map(textIn).join(" ");
};

/** A series' points by position. One that was saved without its values names their cells instead. */
function pointsOf(source: XmlElement | undefined): Map<number, string> {
  const pattern = textIn(findAll(source, "formatCode")[0]);
  const points = new Map<number, string>();
  for (const point of findAll(source, "pt")) {
    const [at, text] = [Number(point.attributes.idx), textIn(childNamed(point, "v") ?? point)];
    const shown = pattern && text && Number.isFinite(Number(text)) ? shownNumber(Number(text), pattern) : text;
    // Categories may have several levels, of which the innermost comes first.
    points.set(at, points.has(at) ? `${shown} ${points.get(at)}` : shown);
  }
  const cells = textIn(findAll(source, "f")[0]);
  return points.size || !cells ? points : new Map([[0, cells]]);
}

/** `root` is a chart part of an Office file. */
export function chartLines(root: XmlElement | undefined): string[] {
  const chart = childNamed(root, "chart");
  const areaParts = elementsIn(childNamed(chart, "plotArea"));
  const plots = areaParts.filter(({ name }) => name.endsWith("Chart"));
  const kinds = new Set(plots.map(({ name }) => localName(name).replace(/(3D)?Chart$/, "")));
  const axes = areaParts.flatMap((part) => (part.name.endsWith("Ax") && titleOf(part)) || []);
  const series = plots
    .flatMap((plot) => findAll(plot, "ser"))
    .map((one, index) => ({
      name: pointsOf(childNamed(one, "tx")).get(0) ?? (textIn(childNamed(one, "tx")).trim() || `Series ${index + 1}`),
      labels: pointsOf(childNamed(one, "cat") ?? childNamed(one, "xVal")),
      values: pointsOf(childNamed(one, "val") ?? childNamed(one, "yVal")),
    }));
  // Series with the same labels share a table.
  const tables = [...Map.groupBy(series, ({ labels }) => JSON.stringify([...labels])).values()].flatMap((group) => {
    const positions = [...new Set(group.flatMap(({ values }) => [...values.keys()]))].sort((a, b) => a - b);
    const row = (at: number): string[] => [
      group[0]?.labels.get(at) ?? String(at + 1),
      ...group.map(({ values }) => values.get(at) ?? ""),
    ];
    return [["", ...group.map(({ name }) => name)], ...positions.map(row)].map(tableRow);
  });
  return [
    marker([...kinds].join(" and "), titleOf(chart)),
    ...(axes.length ? [`[axes: ${axes.join(", ")}]`] : []),
    ...tables,
  ];
}

/** `root` is the content of an object in an OpenDocument file. Empty if that is no chart. */
export function openChartLines(root: XmlElement | undefined): string[] {
  const chart = childNamed(childNamed(childNamed(root, "body"), "chart"), "chart");
  if (!chart) return [];
  const words = (element: XmlElement | undefined): string => findAll(element, "p").map(textIn).join(" ");
  const rows = findAll(chart, "table-row").map((row) => tableRow(findAll(row, "table-cell").map(words)));
  return [marker(localName(chart.attributes["chart:class"] ?? ""), words(childNamed(chart, "title"))), ...rows];
}
