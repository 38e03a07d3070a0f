// Works around a panic in resvg 0.34. It draws a group that has opacity, a clip, a mask or a filter on a layer of its
// own, and panics if that layer lies far outside the canvas, or inside a layer that starts far to its left or above.
// The input is resvg's own simplified SVG, which has only groups, paths and images, and absolute coordinates.

type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number];
type Bounds = [left: number, top: number, right: number, bottom: number];

interface OpenGroup {
  /** From its coordinates to those of the view box. */
  matrix: Matrix;
  /** Its start tag. */
  tag: string;
  children: string[];
  /** Some child starts to the left of the kept area, or above it. */
  reachesBack: boolean;
  holdsLayer: boolean;
}

const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];
/** Shapes within this fraction of the canvas are kept, since a filter may move or blur them into view. */
const MARGIN = 0.25;
const LAYER = /\s(?:opacity|clip-path|mask|filter|style)=/;

const attribute = (tag: string, name: string): string => new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1] ?? "";
const numbers = (tag: string, ...names: string[]): number[] =>
  names.flatMap((name) => (attribute(tag, name).match(/-?[\d.]+(?:e[-+]?\d+)?/g) ?? []).map(Number));

function withTransform([a, b, c, d, e, f]: Matrix, tag: string): Matrix {
  const [g = 1, h = 0, i = 0, j = 1, k = 0, l = 0] = numbers(tag, "transform");
  return [a * g + c * h, b * g + d * h, a * i + c * j, b * i + d * j, a * k + c * l + e, b * k + d * l + f];
}

function inverse([a, b, c, d, e, f]: Matrix): Matrix {
  return [d, -b, -c, a, c * f - d * e, b * e - a * f].map((value) => value / (a * d - b * c)) as Matrix;
}

/** `points` are x and y in turn. */
function boundsOf(points: number[], [a, b, c, d, e, f]: Matrix): Bounds {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at + 1 < points.length; at += 2) {
    const [x, y] = [points[at] as number, points[at + 1] as number];
    const [across, down] = [a * x + c * y + e, b * x + d * y + f];
    [left, right] = [Math.min(left, across), Math.max(right, across)];
    [top, bottom] = [Math.min(top, down), Math.max(bottom, down)];
  }
  return [left, top, right, bottom];
}

const corners = ([left, top, right, bottom]: Bounds): number[] => [left, top, right, top, right, bottom, left, bottom];

/** A curve lies within its control points, so these bounds are never too small. */
function shapeBounds(tag: string, matrix: Matrix): Bounds {
  const [x = 0, y = 0, width = 0, height = 0] = numbers(tag, "x", "y", "width", "height");
  const points = tag.startsWith("<path") ? numbers(tag, "d") : [x, y, x + width, y + height];
  const [left, top, right, bottom] = boundsOf(points, IDENTITY);
  const [stroke = 1] = numbers(tag, "stroke-width");
  return boundsOf(corners([left - stroke, top - stroke, right + stroke, bottom + stroke]), withTransform(matrix, tag));
}

/** The canvas shows more than the view box where their shapes differ. */
function keptArea(root: string): Bounds {
  const [width = 1, height = 1, x = 0, y = 0, boxWidth = 1, boxHeight = 1] = numbers(
    root,
    "width",
    "height",
    "viewBox",
  );
  const scale = Math.min(width / boxWidth, height / boxHeight);
  const [across, down] = [((1 + MARGIN) * width) / scale - boxWidth, ((1 + MARGIN) * height) / scale - boxHeight];
  return [x - across, y - down, x + boxWidth + across, y + boxHeight + down];
}

/** A layer is no larger than the region of its filter, so a filter that changes nothing crops it to `area`. */
function cropped(content: string, area: Bounds, matrix: Matrix, id: string): string {
  const [left, top, right, bottom] = boundsOf(corners(area), inverse(matrix));
  const region = `x="${left}" y="${top}" width="${right - left}" height="${bottom - top}"`;
  const filter = `<filter id="${id}" filterUnits="userSpaceOnUse" ${region}><feOffset/></filter>`;
  return `${filter}<g filter="url(#${id})">${content}</g>`;
}

/** resvg gives the gradients of text an empty id. They are defined in the order in which they are used. */
function withGradientIds(svg: string): string {
  let [defined, used] = [0, 0];
  return svg
    .replace(/(?<=<(?:linearGradient|radialGradient|pattern) id=")(?=")/g, () => `text-paint-${defined++}`)
    .replace(/url\(#\)/g, () => `url(#text-paint-${Math.min(used++, defined - 1)})`);
}

/** Leaves out the shapes that are outside the canvas, and crops the layers that reach far beyond it. */
export function trimToCanvas(simplified: string): string {
  const svg = withGradientIds(simplified);
  const bodyStart = /<\/defs>|<defs\/>/.exec(svg);
  const head = bodyStart ? svg.slice(0, bodyStart.index + bodyStart[0].length) : svg.slice(0, svg.indexOf(">") + 1);
  const area = keptArea(svg.slice(0, svg.indexOf(">")));
  const groupAt = (matrix: Matrix, tag: string): OpenGroup => ({
    matrix,
    tag,
    children: [],
    reachesBack: false,
    holdsLayer: false,
  });
  const root = groupAt(IDENTITY, head);
  const open: OpenGroup[] = [];
  for (const { 0: tag, index } of svg.slice(head.length).matchAll(/<[^>]*>/g)) {
    const group = open.at(-1) ?? root;
    if (/^<g[\s>]/.test(tag) && !tag.endsWith("/>")) open.push(groupAt(withTransform(group.matrix, tag), tag));
    else if (/^<(?:path|image)\s/.test(tag)) {
      const [left, top, right, bottom] = shapeBounds(tag, group.matrix);
      if (right < area[0] || bottom < area[1] || left > area[2] || top > area[3]) continue;
      group.children.push(tag);
      group.reachesBack ||= left < area[0] || top < area[1];
    } else if (tag === "</g>") {
      open.pop();
      if (!group.children.length) continue;
      const [parent, content, isLayer] = [open.at(-1) ?? root, group.children.join(""), LAYER.test(group.tag)];
      const crops = isLayer && group.reachesBack && group.holdsLayer;
      parent.children.push(
        `${group.tag}${crops ? cropped(content, area, group.matrix, `crop-${index}`) : content}</g>`,
      );
      parent.reachesBack ||= group.reachesBack && !crops;
      parent.holdsLayer ||= isLayer || group.holdsLayer;
    }
  }
  return `${head}${root.children.join("")}</svg>`;
}
