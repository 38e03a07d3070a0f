// Adds to a document's XML what anydoc would otherwise lose: the starts of slides, comments, headers and charts' data.
import {
  type Archive,
  childNamed,
  elementsIn,
  findAll,
  paragraphsIn,
  parseXml,
  prefixedAttribute,
  textIn,
} from "./archive.ts";
import { INSERT_MARK, type Insert } from "./blocks.ts";
import { chartLines, openChartLines } from "./charts.ts";
import { objectAt, openComment } from "./open-sheets.ts";
import { commentText, onOneLine } from "./text.ts";

const SCHEMAS = "http://schemas.openxmlformats.org";
const DRAWING = `xmlns:a="${SCHEMAS}/drawingml/2006/main"`;
const PRESENTATION = 'xmlns:presentation="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0"';

/** Gives the text that stands for the insert. */
const add = (inserts: Insert[], lines: string[], startsPart = false): string =>
  `${INSERT_MARK}${inserts.push({ lines, startsPart }) - 1};`;

const drawingParagraph = (text: string): string => `<a:p ${DRAWING}><a:r><a:t>${text}</a:t></a:r></a:p>`;

/** Puts `^` before a raised number in Word's or DrawingML's text, since ten to the sixth would otherwise read as 106. */
function markRaisedNumbers(xml: string): string {
  const isRaised = /<w:vertAlign w:val="superscript"|<a:rPr\s[^>]*\bbaseline="[1-9]/;
  if (!isRaised.test(xml)) return xml;
  let raisedEnd = Number.NEGATIVE_INFINITY;
  return xml.replace(/<([wa]):r[\s>].*?<\/\1:r>/gs, (run, _, at) => {
    if (!isRaised.test(run)) return run;
    // One number may be saved as several runs.
    const continues = at === raisedEnd;
    raisedEnd = at + run.length;
    return continues ? run : run.replace(/<[wa]:t(?:\s[^>]*)?>(?=[-+−–\d])/, "$&^");
  });
}

/** Each chart becomes one with only a title, which the library writes where the chart stands. */
function insertCharts(archive: Archive, part: string, inserts: Insert[]): void {
  const charts = archive.links(part).filter(({ type }) => type === "chart");
  for (const chart of new Set(charts.map((link) => link.part))) {
    if (archive.text(chart).includes(INSERT_MARK)) continue;
    const title = drawingParagraph(add(inserts, chartLines(archive.xml(chart))));
    const root = `<chartSpace xmlns="${SCHEMAS}/drawingml/2006/chart">`;
    archive.rewrite(chart, () => `${root}<chart><title><tx><rich>${title}</rich></tx></title></chart></chartSpace>`);
  }
}

/** Gives the lines for the end of the text: page headers and footers. */
export function prepareWord(archive: Archive, main: string, inserts: Insert[]): string[] {
  const links = archive.links(main);
  const all = links.flatMap(({ type, part }) => (type === "comments" ? findAll(archive.xml(part), "comment") : []));
  const comments = new Map(all.map((comment) => [prefixedAttribute(comment, "id"), comment]));
  const commented = [main, ...links.filter(({ type }) => /^(foot|end)notes$/.test(type)).map(({ part }) => part)];
  for (const part of commented) archive.rewrite(part, markRaisedNumbers);
  for (const part of comments.size ? commented : []) {
    archive.rewrite(part, (xml) =>
      xml.replace(/<(\w+):commentReference\s[^>]*?id=["'](\d+)["'][^>]*\/>/g, (tag, prefix, id) => {
        const comment = comments.get(id);
        if (!comment) return tag;
        const mark = add(inserts, [` ${commentText(prefixedAttribute(comment, "author"), paragraphsIn(comment))}`]);
        return `<${prefix}:t>${mark}</${prefix}:t>`;
      }),
    );
  }
  // The library drops a word that has a phonetic guide.
  archive.rewrite(main, (xml) =>
    xml.replace(
      /<w:ruby>.*?<\/w:ruby>/gs,
      (ruby) =>
        `<w:t>${add(inserts, [
          findAll(childNamed(parseXml(ruby), "rubyBase"), "t")
            .map(textIn)
            .join(""),
        ])}</w:t>`,
    ),
  );
  insertCharts(archive, main, inserts);
  const margins = links.flatMap(({ type, part }) => {
    const text = type === "header" || type === "footer" ? paragraphsIn(archive.xml(part)) : "";
    return /\p{L}/u.test(text) ? `[page ${type}: ${onOneLine(text)}]` : [];
  });
  return [...new Set(margins)];
}

const slideMarker = (number: number, hidden: boolean): string => `[slide ${number}]${hidden ? " (hidden)" : ""}`;

export function prepareSlides(archive: Archive, main: string, inserts: Insert[]): void {
  const links = archive.links(main);
  const people = links.flatMap(({ type, part }) => (/authors$/i.test(type) ? elementsIn(archive.xml(part)) : []));
  const authors = new Map(people.map(({ attributes }) => [attributes.id, attributes.name]));
  const commentsOn = (slide: string): string[] =>
    archive
      .links(slide)
      .flatMap(({ type, part }) => (type === "comments" ? findAll(archive.xml(part), "cm") : []))
      .map((one) =>
        commentText(authors.get(one.attributes.authorId), textIn(childNamed(one, "text")) || paragraphsIn(one)),
      );
  for (const [index, listed] of elementsIn(childNamed(archive.xml(main), "sldIdLst")).entries()) {
    const slide = links.find(({ id }) => id === prefixedAttribute(listed, "id"))?.part ?? "missing";
    const isWhole = findAll(archive.xml(slide), "spTree").length > 0;
    const empty = `<p:sld xmlns:p="${SCHEMAS}/presentationml/2006/main"><p:cSld><p:spTree></p:spTree></p:cSld></p:sld>`;
    archive.rewrite(slide, (xml) => {
      const marker = slideMarker(index + 1, /<(\w+:)?sld\s[^>]*\bshow="(0|false)"/.test(xml));
      const first = add(inserts, [isWhole ? marker : `${marker} (damaged)`], true);
      const shape = (p: string, mark: string): string =>
        `<${p}sp><${p}txBody>${drawingParagraph(mark)}</${p}txBody></${p}sp>`;
      return (isWhole ? markRaisedNumbers(xml) : empty)
        .replace(/<(\w+:|)spTree(?:\s[^>]*)?>/, (tag, prefix) => tag + shape(prefix, first))
        .replace(/<\/(\w+:|)spTree>/, (tag, prefix) => shape(prefix, add(inserts, commentsOn(slide))) + tag);
    });
    insertCharts(archive, slide, inserts);
  }
}

/** The names of the automatic styles whose properties match. */
const openStyles = (xml: string, property: RegExp): Set<string | undefined> =>
  new Set(
    (xml.match(/<style:style\s[^>]*(?<!\/)>.*?<\/style:style>/gs) ?? [])
      .filter((style) => property.test(style))
      .map((style) => /style:name="([^"]*)"/.exec(style)?.[1]),
  );

/** For text and presentations. Every program that writes OpenDocument uses the standard's namespace prefixes. */
export function prepareOpenDocument(archive: Archive, inserts: Insert[]): void {
  const box = (mark: string): string => `<draw:text-box><text:p>${mark}</text:p></draw:text-box>`;
  let slides = 0;
  const [styles = ""] = archive.text("content.xml").split("<office:body", 1);
  const raised = openStyles(styles, /style:text-position="(super|[1-9])/);
  const hidden = openStyles(styles, /presentation:visibility="hidden"/);
  archive.rewrite("content.xml", (xml) =>
    xml
      .replace(/<(office|officeooo):annotation(?:\s[^>]*)?(?<!\/)>.*?<\/\1:annotation>/gs, (annotation, prefix) => {
        const mark = add(inserts, [` ${openComment(parseXml(annotation))}`]);
        return prefix === "office" ? mark : `<draw:frame>${box(mark)}</draw:frame>`;
      })
      .replace(/<text:span text:style-name="([^"]*)">(?=[-+−–\d])/g, (tag, style) =>
        raised.has(style) ? `${tag}^` : tag,
      )
      .replace(/<draw:object\s[^>]*?xlink:href="([^"]*)"[^>]*>/g, (tag, link) => {
        const lines = openChartLines(objectAt(archive, link));
        return lines.length ? box(add(inserts, lines)) + tag : tag;
      })
      .replace(/(<draw:page(?:\s[^>]*?)?)(\/?)>/g, (_, tag, isEmpty) => {
        const marker = slideMarker(++slides, hidden.has(/draw:style-name="([^"]*)"/.exec(tag)?.[1]));
        // The library writes a slide's titles before its other shapes.
        const title = `<draw:frame ${PRESENTATION} presentation:class="title">${box(add(inserts, [marker], true))}</draw:frame>`;
        return `${tag}>${title}${isEmpty && "</draw:page>"}`;
      }),
  );
}
