// A person at a terminal of their own.
import { createEmulator, rowsAsText, written } from "../../src/shell/output/xterm.ts";
import { executable } from "../support/box.ts";
import { until } from "../support/checks.ts";

export async function atTerminal(box, argv, size = { columns: 100, rows: 30 }) {
  const emulator = await createEmulator(size, 1000);
  const terminal = new Bun.Terminal({
    cols: size.columns,
    rows: size.rows,
    data: (_, bytes) => emulator.write(Buffer.from(bytes)),
  });
  const modes = () => [terminal.inputFlags, terminal.outputFlags, terminal.localFlags];
  const before = modes();
  const child = Bun.spawn(argv, { cwd: box.ws, env: { ...box.env, TERM: "xterm-256color" }, terminal });
  const person = {
    pid: child.pid,
    exited: child.exited,
    type: (keys) => terminal.write(keys),
    resize(columns, rows) {
      emulator.resize(columns, rows);
      terminal.resize(columns, rows);
      child.kill("SIGWINCH");
    },
    async text() {
      await written(emulator, "\x1b[m");
      return rowsAsText(emulator, 0, emulator.buffer.active.length);
    },
    async sees(pattern) {
      await until(`${pattern} on the screen`, async () => pattern.test(await person.text())).catch(async (error) => {
        throw new Error(`${error.message}\n${await person.text()}`);
      });
    },
    isRestored: () => Bun.deepEquals(modes(), before) && emulator.buffer.active.type === "normal",
  };
  return person;
}

export async function attached(box, ...args) {
  const person = await atTerminal(box, [executable, "attach", ...args]);
  await person.sees(/Ctrl-\] detaches/);
  return person;
}

export const listed = async (box) => JSON.parse((await box.cli("list", "--json")).stdout);
