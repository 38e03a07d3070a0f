import { closeSync } from "node:fs";
import * as z from "zod";
import { MAX_IMAGE_BYTES, MAX_SIDE } from "../image/limits.ts";
import { Refusal } from "../runtime/refusal.ts";
import { openFile } from "../workspace/open-file.ts";
import { displayPath, type MayName, resolvePath } from "../workspace/paths.ts";
import { guardRead, mayRead } from "./guard.ts";
import { redactorFor } from "./guard-secrets.ts";
import { threadFor } from "./threads.ts";
import { defineTool, threadIdField } from "./tool.ts";

async function imageBytes(path: string, cwd: string, mayName: MayName): Promise<Buffer> {
  const { fd, stats } = openFile(path, cwd, mayName);
  try {
    if (stats.size <= MAX_IMAGE_BYTES) return Buffer.from(await Bun.file(fd).arrayBuffer());
  } finally {
    closeSync(fd);
  }
  throw new Refusal(
    `${displayPath(path, cwd)} is over the limit of ${MAX_IMAGE_BYTES >> 20} MiB for an image. ` +
      "Shrink a copy with BashCommand first.",
  );
}

export const readImage = defineTool({
  name: "ReadImage",
  description: `Look at a PNG, JPEG, GIF, WebP or SVG file, scaled to fit ${MAX_SIDE} px.`,
  schema: z.object({ file_path: z.string(), thread_id: threadIdField }),
  annotations: { readOnlyHint: true, openWorldHint: false },
  async run({ file_path, thread_id }, call) {
    const thread = await threadFor(call, thread_id);
    const path = resolvePath(file_path, thread.cwd);
    guardRead(call, thread, path);
    const name = displayPath(path, thread.cwd);
    const bytes = await imageBytes(path, thread.cwd, (near) => mayRead(call, thread, near));
    const { viewImage } = await import("../image/view.ts");
    const view = await viewImage({ name, bytes, redact: redactorFor(call).redact, signal: call.signal });
    return { text: `${name}: ${view.description}`, image: view.picture };
  },
});
