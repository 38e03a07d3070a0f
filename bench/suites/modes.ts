// What the restricted modes and redaction cost.
import { redact } from "../../src/secrets/redact.ts";
import { makeBox } from "../../test/support/box.ts";
import { comparison, inTurn } from "../measure.ts";

const MODES = {
  architect: { mode_name: "architect" },
  code_writer: { mode_name: "code_writer", allowed_globs: ["src/**"], allowed_commands: ["echo", "true"] },
};

/** Floods of what looks like the start of a secret, where a careless pattern is quadratic. */
const FLOODS = [
  "://a:",
  "eyJ-",
  " sk-",
  "Bearer ",
  "_TOKEN=",
  "?password=$",
  "MHcCAQEEI ",
  "-----BEGIN PRIVATE KEY-----\n",
  "-----END PRIVATE KEY-----\n",
];

async function echoRow(box, name, command, goal) {
  const side = (chat) => async () => {
    const { output } = await chat.run(command);
    if (output !== "hi") throw new Error(`${command} printed ${output}`);
  };
  const sides = { [name]: side(await box.open(MODES[name])), "default mode": side(await box.open()) };
  return comparison(`${command} in ${name}, with redaction`, await inTurn(sides, { rounds: 500 }), goal);
}

async function floodRow() {
  const flood = (length) => FLOODS.map((piece) => piece.repeat(length / piece.length));
  const [large, small] = [flood(1_000_000), flood(100_000)];
  const pass = (texts, times) => () => {
    for (let time = 0; time < times; time++) {
      if (texts.some((text) => redact(text) !== text)) throw new Error("a flood with no secret was changed");
    }
  };
  const sides = { "1 MB once": pass(large, 1), "100 kB ten times": pass(small, 10) };
  return comparison("Redacting floods of near-secrets", await inTurn(sides, { rounds: 5 }), 1.25);
}

export async function* suite() {
  const box = makeBox();
  try {
    for (const name of Object.keys(MODES)) yield await echoRow(box, name, "echo hi", 1.5);
    // Plain words need no parser, so this row shows what a parse adds.
    yield await echoRow(box, "code_writer", 'true && echo "hi"');
  } finally {
    await box.close();
  }
  yield await floodRow();
}
