// Draws SVG. resvg's WASM build has no file system and no network, so a drawing can load nothing from outside itself.
import { initWasm, Resvg, type ResvgRenderOptions } from "@resvg/resvg-wasm";
import wasm from "@resvg/resvg-wasm/index_bg.wasm" with { type: "file" };
import { readAsset } from "../runtime/asset.ts";
import sans from "./fonts/DejaVuSans.ttf" with { type: "file" };
import mono from "./fonts/DejaVuSansMono.ttf" with { type: "file" };
import monoBold from "./fonts/DejaVuSansMono-Bold.ttf" with { type: "file" };
import { MAX_SIDE } from "./limits.ts";
import { trimToCanvas } from "./trim.ts";

export interface Drawing {
  /** Base64. */
  png: string;
  /** The size that the SVG declares. */
  width: number;
  height: number;
  /** Nothing shows against the background. */
  blank: boolean;
}

/** An icon is enlarged, since a model sees nothing in a few pixels. */
const ICON_SIDE = 64;
const ENLARGED_SIDE = 256;

function isOneColor(rgba: Uint8Array): boolean {
  return Buffer.compare(rgba.subarray(4), rgba.subarray(0, -4)) === 0;
}

/** A panic in resvg reaches JavaScript as a WASM trap. */
const isPanic = (error: unknown): boolean => error instanceof WebAssembly.RuntimeError;

/** Call it once in a process. Nothing is freed until the process ends. */
export async function renderSvg(svg: string, background: string): Promise<Drawing> {
  await initWasm(readAsset(wasm));
  const fontBuffers = [mono, monoBold, sans].map(readAsset);
  const font = { fontBuffers, defaultFontFamily: "DejaVu Sans", defaultFontSize: 16 };
  const parse = (source: string, fitTo?: ResvgRenderOptions["fitTo"]) =>
    new Resvg(source, { font, background, fitTo, dpi: 96 });
  const unscaled = parse(svg);
  const { width, height } = unscaled;
  const side = Math.max(width, height);
  const fitTo: ResvgRenderOptions["fitTo"] =
    side > MAX_SIDE || side <= ICON_SIDE
      ? { mode: width >= height ? "width" : "height", value: side > MAX_SIDE ? MAX_SIDE : ENLARGED_SIDE }
      : undefined;
  // The scale can be set only when parsing, and the size is known only afterwards, so scaling needs a second parse.
  if (fitTo) unscaled.free();
  const attempts = [
    () => (fitTo ? parse(svg, fitTo) : unscaled),
    () => parse(trimToCanvas(parse(svg).toString()), fitTo),
  ];
  for (const attempt of attempts) {
    try {
      const image = attempt().render();
      return { png: image.asPng().toBase64(), width, height, blank: isOneColor(image.pixels) };
    } catch (error) {
      if (!isPanic(error)) throw error;
    }
  }
  throw new Error("the renderer crashed on it. Another renderer, such as rsvg-convert, may turn it into a PNG");
}
