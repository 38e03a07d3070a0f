// The process that `image/draw.ts` starts: SVG on stdin, and the drawing, or why there is none, as JSON on stdout.
import { renderSvg } from "../image/render.ts";
import { messageOf } from "../runtime/refusal.ts";

export async function run([background = "white"]: string[]): Promise<void> {
  const answer = await renderSvg(await Bun.stdin.text(), background).catch((error) => ({ error: messageOf(error) }));
  await Bun.write(Bun.stdout, JSON.stringify(answer));
}
