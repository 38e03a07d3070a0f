// A one-line edit of a 1,000-line file in each syntax, with its check and undo, beside the reference server's edit.
import { makeBox } from "../../test/support/box.ts";
import { SAMPLES, sampleFile } from "../../test/syntax/samples.ts";
import { comparison, inTurn, timed } from "../measure.ts";
import { filesystemServer } from "../peers.ts";

export async function* suite() {
  const box = makeBox();
  const [belay, reference] = [await box.open(), await filesystemServer(box)];
  for (const name of Object.keys(SAMPLES)) {
    const [ours, theirs] = ["ours", "theirs"].map((side) => box.put(`${side}/${name}`, sampleFile(name, 250)));
    await belay.read(ours);
    const side = (path, edit) => {
      let value = 1;
      return async () => {
        const [search, replace] = [`(100, ${value})`, `(100, ${++value})`];
        const [elapsed, { isError, text }] = await timed(() => edit(search, replace));
        if (isError || text.includes("syntax error") || !box.get(path).includes(replace)) throw new Error(text);
        return elapsed;
      };
    };
    const sides = {
      Belay: side(ours, (search, replace) => belay.edit({ file_path: ours, search, replace })),
      "server-filesystem": side(theirs, (oldText, newText) =>
        reference.call("edit_file", { path: theirs, edits: [{ oldText, newText }] }),
      ),
    };
    yield comparison(`One-line edit of ${name.slice(1)} with its syntax check`, await inTurn(sides, { rounds: 80 }), 1);
  }
}
