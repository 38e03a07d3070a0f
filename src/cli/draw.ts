// The process that `image/draw.ts` starts: SVG on stdin, and the drawing, or why there is none, as JSON on stdout.
import { render } from "../image/render.ts";
import { messageOf } from "../runtime/refusal.ts";

export async function run([background = "white"]: string[]): Promise<void> {
  const answer = await render(await Bun.stdin.text(), background).catch((error) => ({ error: messageOf(error) }));
  await Bun.write(Bun.stdout, JSON.stringify(answer));
}
