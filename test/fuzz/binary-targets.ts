// Fuzz targets for binary files, and for the XML inside archives.
import assert from "node:assert/strict";
import { unzipSync, zipSync } from "fflate";
import { openArchive } from "../../src/files/documents/archive.ts";
import { officeText } from "../../src/files/documents/office.ts";
import { contentsOf, select } from "../../src/files/documents/selection.ts";
import { kindOfBytes } from "../../src/files/read/document-kind.ts";
import { decodeBmp } from "../../src/image/bmp.ts";
import { containerOf } from "../../src/image/containers.ts";
import { decodeTiff } from "../../src/image/tiff.ts";
import { changedPaths, readIndex, restoredIndex } from "../../src/undo/git/index-file.ts";
import { readRefs, stashesOf } from "../../src/undo/git/refs.ts";
import { writeReftable } from "../../src/undo/git/reftable.ts";
import { fixture } from "../documents/samples.ts";
import { exifOf, gif, png, pngWithExif } from "../image/pictures.ts";

const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");
const uint = (value, size) => latin1(Buffer.from(value.toString(16).padStart(2 * size, "0"), "hex"));
const gitFiles = (files) =>
  new Map(Object.entries(files).map(([name, data]) => [name, { kind: "file", data: `=${latin1(data)}`, mtime: 1e13 }]));

/** An index with no checksum, as `index.skipHash` writes it, so that a change is not simply noticed. */
function indexOf(version, paths, extensions = "") {
  const entries = paths.map((path, n) => {
    const fixed = `${uint(1, 24)}${uint(0o100644, 4)}${uint(1, 12)}${uint(n + 1, 20)}${uint(path.length, 2)}`;
    if (version === 4) return `${fixed}${uint(paths[n - 1]?.length ?? 0, 1)}${path}\0`;
    return (fixed + path).padEnd((fixed.length + path.length + 8) & ~7, "\0");
  });
  return `DIRC${uint(version, 4)}${uint(paths.length, 4)}${entries.join("")}${extensions}${uint(0, 20)}`;
}

const extension = (name, data) => name + uint(data.length, 4) + data;
/** An EWAH bitmap of three bits: one marker word, and one literal word. */
const bitmap = (bits) => `${uint(3, 4)}${uint(2, 4)}${uint(2 ** 33, 8)}${uint(bits, 8)}${uint(0, 4)}`;
const SHARED = { [`sharedindex.${"07".padStart(40, "0")}`]: Buffer.from(indexOf(2, ["a", "b", "c"]), "latin1") };

const gitIndex = {
  isBinary: true,
  seeds: [
    indexOf(2, ["a", "b/c.txt"], extension("TREE", "\0-1 0\n")),
    indexOf(4, ["a/b", "a/c", "d"]),
    indexOf(2, ["", "d"], extension("link", uint(7, 20) + bitmap(1) + bitmap(2))),
  ],
  words: [uint(2 ** 32 - 1, 4) + uint(1, 4) + uint(2 ** 33 - 1, 8), "link", "\x40"],
  // A bitmap with a run of four billion set bits.
  findings: [
    indexOf(
      2,
      [""],
      extension(
        "link",
        `${uint(7, 20)}${uint(2 ** 32 - 1, 4)}${uint(1, 4)}${uint(2 ** 33 - 1, 8)}${uint(0, 4)}${bitmap(2)}`,
      ),
    ),
  ],
  check(bytes) {
    const index = readIndex(gitFiles({ index: bytes, ...SHARED }), 20);
    if (!index) return false;
    const again = readIndex(gitFiles({ index: restoredIndex(index) }), 20);
    assert(again, "a restored index cannot be read");
    assert.deepEqual([...changedPaths(index, again)], []);
  },
};

const [ID, OTHER_ID] = ["1a".repeat(20), "2b".repeat(20)];
const LOG = `${"0".repeat(40)} ${ID} Ann Lee <a@example.test> 1700000000 -0130\tcommit: one\n`;
const REFS = {
  values: new Map([
    ["HEAD", "ref: refs/heads/a"],
    ["refs/heads/a", ID],
    ["refs/tags/b", OTHER_ID],
  ]),
  logs: new Map([["refs/heads/a", LOG + LOG]]),
  peeled: new Map([[OTHER_ID, ID]]),
};
const tableRefs = (table) => readRefs(gitFiles({ "reftable/tables.list": "t\n", "reftable/t": table }), 20);

const reftable = {
  isBinary: true,
  seeds: [latin1(writeReftable(REFS, 20).bytes)],
  check(bytes) {
    const refs = tableRefs(bytes);
    if (!refs) return false;
    assert.deepEqual(tableRefs(writeReftable(refs, 20).bytes)?.values, refs.values);
  },
};

const refFiles = {
  isBinary: true,
  seeds: [`# pack-refs with: peeled\n${ID} refs/heads/a\n${OTHER_ID} refs/tags/b\n^${ID}\n\f${LOG}${LOG}`],
  words: ["\n", " ", "^", "<", ">", "\t", "\r", ID, `${ID} ${ID} a\n`],
  // One stash many times over took cubic time, and a long gap inside a ref quadratic time.
  findings: [`\f${LOG.repeat(10_000)}`, `\f${ID}${"\r".repeat(1_000_000)}a\n`],
  check(bytes) {
    const [packed, log = ""] = latin1(bytes)
      .split("\f")
      .map((part) => Buffer.from(part, "latin1"));
    const refs = readRefs(gitFiles({ "packed-refs": packed, "logs/refs/stash": log, HEAD: log }), 20);
    if (!refs) return false;
    stashesOf(refs);
  },
};

const PNG = png(4, 3, () => 0x3366ccff);
const riff = (chunks) => `RIFF${latin1(Uint32Array.of(chunks.length + 4).buffer)}WEBP${chunks}`;
const chunk = (name, data) => name + latin1(Uint32Array.of(data.length).buffer) + data;

const containers = {
  isBinary: true,
  seeds: [
    latin1(pngWithExif(PNG, exifOf(6))),
    latin1(gif(2)),
    riff(chunk("ANMF", "\0".repeat(24)) + chunk("EXIF", latin1(exifOf(3, "II")))),
    "\xff\xd8\xff\xe1\0\x04ab\xff\xda\0\x02c\xff\0\xff\xd9",
    latin1(fixture("palette.bmp")),
  ],
  words: ["acTL", "eXIf", "ANMF", "EXIF", "\xff", "\x21", "\x2c"],
  check(bytes) {
    kindOfBytes("a", bytes);
    return Boolean(containerOf(bytes)?.whole);
  },
};

/** The converter reports any error as damage. That is right for a read past the end, bad XML or a library's failure. */
function unlessDamaged(decode) {
  try {
    return decode();
  } catch (error) {
    const isDamage =
      /^ERR_(BUFFER_OUT_OF_BOUNDS|OUT_OF_RANGE)$/.test(error.code) || /^XML Parse error/.test(error.message);
    if (!isDamage && !/node_modules/.test(error.stack?.match(/^ +at .*\/.*/m)?.[0] ?? "node_modules")) throw error;
    return false;
  }
}

const PALETTE = latin1(fixture("palette.bmp"));
const bmp = {
  isBinary: true,
  seeds: [PALETTE, `${PALETTE.slice(0, 30)}\x01${PALETTE.slice(31)}`],
  cases: 40,
  check: (bytes) => unlessDamaged(() => decodeBmp(bytes)),
};
const TIFF = latin1(fixture("pages.tiff"));
/** The first directory starts at byte 26, and has ten entries of 12 bytes. */
const tiffWith = (at, bytes) => TIFF.slice(0, at) + bytes + TIFF.slice(at + bytes.length);
const tiff = {
  isBinary: true,
  // Uncompressed, since the library can loop on bad LZW data. Only the converter's deadline ends that.
  seeds: [tiffWith(72, "\x01")],
  // A count of four billion values, and a page that names itself as the next.
  findings: [tiffWith(32, "\xff\xff\xff\xff"), tiffWith(148, "\x1a\0\0\0")],
  cases: 40,
  check: (bytes) => unlessDamaged(() => decodeTiff(bytes, 1)),
};

const zip = {
  isBinary: true,
  seeds: [
    latin1(
      zipSync(
        { "_rels/.rels": Buffer.from('<a><b Id="c" Target="d.xml"/></a>'), "d.xml": Buffer.from("<e/>".repeat(9)) },
        { mtime: 1e12 },
      ),
    ),
  ],
  words: ["PK\x01\x02", "PK\x05\x06", "PK\x06\x07", "../"],
  check(bytes) {
    const archive = openArchive(bytes);
    for (const name of ["", ...archive.names]) archive.links(name);
    archive.pack();
  },
};

/** The input is the parts of a document that `wanted` matches, joined by form feeds. */
function documentTarget(name, wanted, words) {
  const parts = unzipSync(fixture(name));
  const names = Object.keys(parts).filter((part) => wanted.test(part));
  return {
    seeds: [
      names
        .map((part) =>
          Buffer.from(parts[part])
            .toString()
            .replace(/<office:(font-face-decls|automatic-styles)>.*<\/office:\1>/s, ""),
        )
        .join("\f"),
    ],
    words: [...words, "0", "9", "-", "1048576", "Z"],
    cases: 20,
    check(text) {
      const changed = text.split("\f", names.length).map((part, at) => [names[at], Buffer.from(part)]);
      const document = unlessDamaged(() =>
        officeText(zipSync({ ...parts, ...Object.fromEntries(changed) }, { level: 0 })),
      );
      if (!document) return false;
      contentsOf(document, String, 2000);
      if (document.parts.length) select(document, "1", String);
    },
  };
}

const xlsx = documentTarget("book.xlsx", /workbook\.xml$|sheet1\.xml$|sharedStrings|comments|chart1/, [
  '<row><c t="s"><v>1</v></c></row>',
  "<c/>",
  ' r="XFD9"',
]);
xlsx.findings = [
  xlsx.seeds[0].replace("Sales report", `Sales${" ".repeat(1_000_000)}report`),
  // A column's number overflowed.
  xlsx.seeds[0].replace('<c r="A', `$&${"A".repeat(300)}`),
];
const ods = documentTarget("book.ods", /^content/, [
  ' table:number-columns-repeated="16384"',
  ' table:number-rows-repeated="999999"',
  '<text:s text:c="99999"/>',
]);
const docx = documentTarget("plan.docx", /word\/(document|comments|footnotes)\.xml$/, [
  "<w:p/>",
  "<w:r><w:t>a</w:t></w:r>",
  '<w:commentReference w:id="0"/>',
]);
const pptx = documentTarget("talk.pptx", /presentation\.xml(\.rels)?$|slides\/slide1/, ["<a:p/>", ' show="0"', "../"]);

export const BINARY_TARGETS = { gitIndex, reftable, refFiles, containers, bmp, tiff, zip, xlsx, ods, docx, pptx };
