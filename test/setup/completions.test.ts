import { expect, test } from "bun:test";
import { version } from "../../package.json";
import { buildProgram } from "../../src/cli/program.ts";
import { makeBox } from "../support/box.ts";
import { testWith, until } from "../support/checks.ts";

/** What was typed, and the one word that completes it. */
const CASES = [
  ["belay comp", "completions"],
  ["belay --ephem", "--ephemeral"],
  ["belay --no-rc --tools wc", "wcgw"],
  ["belay serve --tools wc", "wcgw"],
  ["belay serve --workspace pro", "project"],
  ["belay install cur", "cursor"],
  ["belay install cursor --rem", "--remove"],
  ["belay completions fi", "fish"],
];

async function boxWith(shell) {
  const box = makeBox();
  box.put("project/file", "");
  box.put(`belay.${shell}`, (await box.cli("completions", shell)).stdout);
  return box;
}

/** Presses Tab in a real line editor, where `belay` is a function that records its last argument. */
async function expectTab(box, argv, setUp) {
  const typed = [...CASES, ["belay install cursor -- --ephem", "--ephemeral"], ["belay --tools=wc", "--tools=wcgw"]];
  const shell = Bun.spawn(argv, { cwd: box.ws, env: { ...box.env, TERM: "xterm" }, terminal: { data() {} } });
  const record = 'belay() { for word; do :; done; echo "${word%/}" >>seen; }';
  shell.terminal.write(`${setUp}; ${record}; : >seen\n`);
  await until("the shell is ready", () => box.has("seen"));
  for (const [index, [line]] of typed.entries()) {
    shell.terminal.write(`${line}\t\n`);
    await until(`${line} runs`, () => box.get("seen").split("\n").length > index + 1);
  }
  shell.terminal.close();
  expect(box.get("seen").trimEnd().split("\n")).toEqual(typed.map(([, word]) => word));
}

test("bash completes commands, flags, choices and folders", async () => {
  await expectTab(await boxWith("bash"), ["bash", "--norc"], "source belay.bash");
});

testWith("zsh")("zsh completes them, sourced or from $fpath", async () => {
  const start = "autoload -U compinit; compinit -u -D";
  await expectTab(await boxWith("zsh"), ["zsh", "-f"], `${start}; source belay.zsh`);
  await expectTab(await boxWith("zsh"), ["zsh", "-f"], `cp belay.zsh _belay; fpath=($PWD $fpath); ${start}`);
});

testWith("fish")("fish completes them", async () => {
  const box = await boxWith("fish");
  for (const [line, word] of CASES) {
    const offers = box.sh(`${Bun.which("fish")} -N -c 'source belay.fish; complete -C "${line}"'`);
    expect(offers.split(/[\t\n/]/)[0], line).toBe(word);
  }
});

test("every command has --help and --version, and a typing error gets a suggestion", async () => {
  const box = makeBox();
  for (const command of (await buildProgram()).commands) {
    expect((await box.cli(command.name(), "--help")).stdout).toContain(`Usage: belay ${command.name()}`);
    expect((await box.cli(command.name(), "--version")).stdout).toBe(`${version}\n`);
  }
  expect((await box.cli("--version")).stdout).toBe(`${version}\n`);
  expect((await box.cli("--ephemerl")).stderr).toContain("--ephemeral");
  expect((await box.cli("instal")).stderr).toContain("Did you mean install");
});
