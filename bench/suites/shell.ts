// The terminal against the least that could do the same: a spawned bash, and a bare PTY.
import { makeBox } from "../../test/support/box.ts";
import { countTokens } from "../../test/support/tokens.ts";
import { comparison, figure, inTurn, pssMb } from "../measure.ts";

const LINES = 2_000_000;

async function ran(chat, command, right) {
  let reply = await chat.run(command);
  while (reply.field("status") === "still running") reply = await chat.shell({ status_check: true });
  if (!right(reply)) throw new Error(reply.text);
  return reply;
}

async function* echo(box) {
  const spawned = async () => {
    const child = Bun.spawn(["bash", "-c", "echo hi"], { env: box.env, stdout: "pipe" });
    if ((await child.stdout.text()) !== "hi\n" || (await child.exited)) throw new Error("bash failed");
  };
  for (const flags of [["--no-checkpoints"], []]) {
    const chat = await box.open({}, flags);
    const sides = { Belay: () => ran(chat, "echo hi", ({ output }) => output === "hi"), "bash -c": spawned };
    yield comparison(
      `\`echo hi\`${flags.length ? ", checkpoints off" : ""}`,
      await inTurn(sides, { rounds: 2000 }),
      flags.length ? undefined : 0.8,
    );
  }
}

async function* flood(box) {
  const chat = await box.open();
  let text = "";
  const ours = async () => {
    ({ text } = await ran(chat, `seq 1 ${LINES}`, ({ output }) => output.endsWith(`\n${LINES}`)));
  };
  const bare = async () => {
    const { promise, resolve } = Promise.withResolvers();
    let bytes = 0;
    const terminal = { data: (_, data) => (bytes += data.length), exit: resolve };
    const child = Bun.spawn(["bash", "-c", `seq 1 ${LINES}`], { env: box.env, terminal });
    await Promise.all([promise, child.exited]);
    child.terminal.close();
    if (bytes !== 16_888_896) throw new Error(`the PTY gave ${bytes} bytes`);
  };
  yield comparison(`\`seq 1 ${LINES}\``, await inTurn({ Belay: ours, "bare PTY": bare }, { rounds: 5 }), 1.3);
  yield figure("Its reply", countTokens(text), "tokens", 8000);
}

async function* memory(box) {
  const chat = await box.open();
  for (const megabytes of [300, 3000]) {
    let peak = 0;
    const sampler = setInterval(() => {
      peak = Math.max(peak, pssMb(box.processes()));
    }, 100);
    const command = `yes ${"0123456789".repeat(100)} | head -c ${megabytes}000000; echo; echo done`;
    await ran(chat, command, ({ output }) => output.endsWith("\ndone")).finally(() => clearInterval(sampler));
    yield figure(`Peak memory of all processes while ${megabytes} MB of output pass`, peak, "MB", 400);
  }
}

async function* many(box) {
  const chat = await box.open();
  const sizes = [];
  for (let n = 1; n <= 10_000; n++) {
    const right = (reply) => reply.output === `out ${n}` && reply.field("exit code") === `${n % 256}`;
    await ran(chat, `echo out ${n}; return ${n % 256}`, right);
    if (n % 5000 === 0) sizes.push(pssMb(box.processes()));
  }
  yield figure("Memory after 5,000 commands, each with its own output and exit code", sizes[0], "MB");
  yield figure("Memory after 10,000", sizes[1], "MB");
}

export async function* suite() {
  for (const part of [echo, flood, memory, many]) {
    const box = makeBox();
    yield* part(box);
    await box.close();
  }
}
