// What the safety net costs.
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn } from "../measure.ts";

const succeeding = (chat, command, args) => async () => {
  const reply = await chat.run(command, args);
  if (reply.field("exit code") !== "0") throw new Error(`${command}: ${reply.text}`);
};

export async function* suite() {
  const [box, other] = [makeBox(), makeBox()];
  const [inside, outside] = [await box.open(), await other.open({}, ["--unprotected"])];
  for (const command of ["echo hi", "touch a b && rm a b"]) {
    const sides = { Belay: succeeding(inside, command), "--unprotected": succeeding(outside, command) };
    yield comparison(`\`${command}\` inside the net`, await inTurn(sides, { rounds: 1000 }), 1.05);
  }

  const [near, far] = [box.put("notes.txt", ""), box.put("../home/Documents/notes.txt", "")];
  box.put("append.sh", 'echo line >>"$1"');
  const sides = {
    Belay: succeeding(inside, `sh append.sh ${far}`, { writes: [far] }),
    "in the workspace": succeeding(inside, `sh append.sh ${near}`),
  };
  const [opened, usual] = comparison("", await inTurn(sides, { rounds: 100 })).sides;
  yield figure("Added by `writes` on a small file", opened.median - usual.median, "ms", 50);

  box.put("churn.sh", 'mkdir -p d; for n in $(seq 2000); do : >d/$n; done; rm -r d; : >>"$1"');
  const churn = {
    Belay: succeeding(inside, `bash churn.sh ${far}`, { writes: [far] }),
    "without `writes`": succeeding(inside, `bash churn.sh ${near}`),
  };
  yield comparison("Writing and removing 2,000 files, with a file in `writes`", await inTurn(churn, { rounds: 10 }));
}
