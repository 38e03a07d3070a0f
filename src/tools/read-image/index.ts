import * as z from "zod";
import { MAX_SIDE } from "../../image/limits.ts";
import { defineTool } from "../tool.ts";

export const readImage = defineTool({
  name: "ReadImage",
  description: `Look at an image or SVG file, a PDF page (a.pdf#3) or a notebook cell's plot, scaled to fit ${MAX_SIDE} px.`,
  capability: "image",
  fields: { file_path: z.string() },
  annotations: { readOnlyHint: true, openWorldHint: false },
  async handle(context, { file_path }) {
    const { name, description, picture } = await (await import("../../app/images.ts")).readImage(context, file_path);
    return { text: `${name}: ${description}`, image: picture };
  },
});
