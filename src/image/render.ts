// Draws SVG. resvg's WASM build has no file system and no network, so a drawing can load nothing from outside itself.
import { initWasm, Resvg, type ResvgRenderOptions } from "@resvg/resvg-wasm";
import wasm from "@resvg/resvg-wasm/index_bg.wasm" with { type: "file" };
import { readAsset } from "../runtime/asset.ts";
import sans from "./fonts/DejaVuSans.ttf" with { type: "file" };
import mono from "./fonts/DejaVuSansMono.ttf" with { type: "file" };
import monoBold from "./fonts/DejaVuSansMono-Bold.ttf" with { type: "file" };
import { MAX_SIDE } from "./limits.ts";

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

/** Once in a process, whose end frees the memory. */
export async function render(svg: string, background: string): Promise<Drawing> {
  await initWasm(readAsset(wasm));
  const fontBuffers = [mono, monoBold, sans].map(readAsset);
  const font = { fontBuffers, defaultFontFamily: "DejaVu Sans", defaultFontSize: 16 };
  const parse = (fitTo?: ResvgRenderOptions["fitTo"]) => new Resvg(svg, { font, background, fitTo, dpi: 96 });
  let parsed = parse();
  const { width, height } = parsed;
  const side = Math.max(width, height);
  if (side > MAX_SIDE || side <= ICON_SIDE) {
    // The scale is fixed at parsing, which is also what tells the size.
    parsed.free();
    parsed = parse({ mode: width >= height ? "width" : "height", value: side > MAX_SIDE ? MAX_SIDE : ENLARGED_SIDE });
  }
  const image = parsed.render();
  return { png: image.asPng().toBase64(), width, height, blank: isOneColor(image.pixels) };
}
