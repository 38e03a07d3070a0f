// Random sequences of a chat's changes, a person's edits and undos. Every line that anyone writes is unique, so counting
// lines tells exactly what the chats added and removed.
import { expect, test } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { executable, makeBox } from "../support/box.ts";
import { numbered, ok, seeded } from "../support/checks.ts";
import { changedLines } from "./support.ts";

const NAMES = ["a", "b", "c"];
const action = fc.record({
  kind: fc.constantFrom(
    ..."edit edit edit command command move delete person person person undo undo range".split(" "),
  ),
  file: fc.constantFrom(...NAMES),
  other: fc.constantFrom(...NAMES),
  place: fc.nat(50),
  removes: fc.nat(2),
  adds: fc.nat(2),
  byPerson: fc.boolean(),
});

function count(counts, lines, sign) {
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + sign);
  for (const [line, times] of counts) if (!times) counts.delete(line);
}

test("the diff adds and removes exactly the lines that chats did, and without a person it is a patch", async () => {
  const box = makeBox();
  const chat = await box.open();
  const seen = { runs: 0, shared: 0, undos: 0, patches: 0 };
  const sequence = fc.asyncProperty(
    fc.array(action, { minLength: 4, maxLength: 14, size: "max" }),
    fc.nat(2),
    async (actions, alone) => {
      const folder = `run${seen.runs++}`;
      const path = (name) => box.path(`${folder}/${name}`);
      const linesOf = (name) => (box.has(path(name)) ? (box.get(path(name)).match(/.+/g) ?? []) : []);
      const allLines = () => NAMES.flatMap(linesOf);
      const cli = (...args) => box.sh(`cd ${folder}; ${executable} ${args.join(" ")} 2>/dev/null`);
      for (const name of ["a", "b"])
        box.put(
          path(name),
          numbered(12, (row) => `${name}${row}`),
        );
      box.sh(`cp -r ${folder} ../${folder}`);
      const [expected, ids, chatFiles] = [new Map(), [], new Set()];
      let hasPerson = false;

      for (const [index, { kind, file, other, place, removes, adds, byPerson }] of actions.entries()) {
        const lines = linesOf(file);
        // A person always writes a line, since one who only takes a chat's line out has undone it.
        const fresh = Array.from({ length: adds || Number(kind === "person") }, (_, row) => `${kind}${index}.${row}`);
        const content = lines
          .toSpliced(place % (lines.length + 1), removes, ...fresh)
          .map((line) => `${line}\n`)
          .join("");
        if (kind === "person") {
          if (!alone) continue;
          // By renaming, as an editor saves.
          renameSync(box.put("../saved", content), path(file));
          hasPerson = true;
          if (chatFiles.has(file)) seen.shared++;
          continue;
        }
        const before = allLines();
        const target = ids[place % ids.length];
        let reply = "";
        if (kind === "edit") {
          await chat.read(path(file));
          reply = (await chat.edit({ file_path: path(file), content })).text;
        } else if (kind === "undo" || kind === "range") {
          if (!target) continue;
          reply = byPerson
            ? cli("undo", kind === "range" ? "--to" : "", target)
            : (await chat.call("EditFiles", { undo_id: target, undo_later: kind === "range" })).text;
          if (reply.includes("undo_id =")) seen.undos++;
        } else {
          const [from, to] = [path(file), path(other)];
          const script = { command: `printf '${content}' >${from}`, move: `mv ${from} ${to}`, delete: `rm ${from}` }[
            kind
          ];
          reply = ok(await chat.run(script)).text;
        }
        ids.push(...(/^undo_id = (\w+)/m.exec(reply)?.slice(1) ?? []));
        chatFiles.add(file);
        count(expected, before, -1);
        count(expected, allLines(), 1);
      }

      const text = cli("diff");
      const shown = new Map();
      for (const line of changedLines(text)) count(shown, [line.slice(1)], line.startsWith("+") ? 1 : -1);
      expect([...shown].sort(), text).toEqual([...expected].sort());
      if (hasPerson) return;
      seen.patches++;
      const start = (name) => (box.has(`../${folder}/${name}`) ? box.get(`../${folder}/${name}`) : undefined);
      const tree = Object.fromEntries(NAMES.map((name) => [name, start(name)]));
      const parts = [...text.matchAll(/^(created|deleted|modified|moved) (\w)(?: → (\w))?.*\n((?:[-+ @].*\n)*)/gm)];
      for (const [, , from] of parts) tree[from] = undefined;
      for (const [, verb, from, to = from, patch] of parts) {
        const old = verb === "created" ? "" : start(from);
        if (verb !== "deleted") tree[to] = patch ? applyPatch(old, patch) : old;
      }
      expect(tree, text).toEqual(
        Object.fromEntries(readdirSync(box.path(folder)).map((name) => [name, box.get(path(name))])),
      );
    },
  );
  await fc.assert(sequence, seeded(30));
  expect(Math.min(...Object.values(seen))).toBeGreaterThanOrEqual(8);
}, 1_800_000);
