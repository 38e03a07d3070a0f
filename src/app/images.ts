// Turns an image file into a picture that a client accepts.
import { closeSync } from "node:fs";
import { MAX_IMAGE_BYTES } from "../image/limits.ts";
import { type ImageView, viewImage } from "../image/view.ts";
import { Refusal } from "../runtime/refusal.ts";
import { displayPath, resolvePath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

export async function readImage(
  { thread, files, redactor, signal }: Context,
  given: string,
): Promise<ImageView & { name: string }> {
  const path = resolvePath(given, thread.cwd);
  const name = displayPath(path, thread.cwd);
  const { fd, stats } = files.open(path);
  try {
    if (stats.size > MAX_IMAGE_BYTES) {
      const limit = `${MAX_IMAGE_BYTES >> 20} MiB for an image`;
      throw new Refusal(`${name} is over the limit of ${limit}. Shrink a copy with BashCommand first.`);
    }
    const bytes = Buffer.from(await Bun.file(fd).arrayBuffer());
    return { name, ...(await viewImage({ name, bytes, redact: redactor.redact, signal })) };
  } finally {
    closeSync(fd);
  }
}
