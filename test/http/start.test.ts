import { expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { freshToken, privateFile, serveHttp } from "./remote.ts";

async function expectNoStart(box, flags, cause) {
  const { code, stderr } = await box.cli("serve", "--http", "--bind", "127.0.0.1:0", ...flags);
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  return stderr;
}

const answers = async (server) => (await server.post({ id: 1, method: "ping" })).status === 200;

test("belay token prints a new token, or saves one privately and never over another", async () => {
  const box = makeBox();
  const [one, two] = [await box.cli("token"), await box.cli("token")];
  expect(one.stdout).toMatch(/^[\da-f]{64}\n$/);
  expect(two.stdout).not.toBe(one.stdout);
  const path = `${box.home}/new folder/token`;
  expect((await box.cli("token", "~/new folder/token")).stdout).toContain(path);
  const token = box.get(path).trim();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await box.cli("token", path)).stderr).toContain("exists");
  box.env.BELAY_TOKEN = "";
  expect(await answers(await serveHttp(box, ["--token-file", path], { token }))).toBe(true);
});

test("a token may come from Winx's variable, or from a file with a BOM and CRLF", async () => {
  const [box, token] = [makeBox(), freshToken()];
  box.env.BELAY_TOKEN = "";
  const path = privateFile(box, "token", `\ufeff${token}\r\n`);
  expect(await answers(await serveHttp(box, ["--token-file", path], { token }))).toBe(true);
  box.env.WINX_HTTP_TOKEN = token;
  expect(await answers(await serveHttp(box, [], { token }))).toBe(true);
});

test("there is no start without a strong, private token, and no message quotes one", async () => {
  const [box, token] = [makeBox(), freshToken()];
  const open = privateFile(box, "open", token);
  chmodSync(open, 0o640);
  box.sh("mkfifo -m 600 ../pipe");
  const cases = [
    [[], /needs a bearer token/],
    [["--token-file", open], /chmod 600/],
    [["--token-file", privateFile(box, "short", token.slice(0, 31))], /32 to/],
    [["--token-file", privateFile(box, "two", `${token}\n${token}`)], /one line/],
    [["--token-file", privateFile(box, "wide", Buffer.from(`\ufeff${token}`, "utf16le"))], /UTF-8/],
    [["--token-file", box.path("../pipe")], /regular file/],
    [["--token-file", box.path("absent")], /token file.*no such file/],
    [[`--token=${token}`], /--token-file/],
  ];
  for (const [flags, cause] of cases) expect(await expectNoStart(box, flags, cause)).not.toContain(token.slice(0, 31));
});

test("a bad, taken or public address stops the start, and so does an HTTP flag without --http", async () => {
  const box = makeBox();
  const { host } = new URL((await serveHttp(box)).url);
  // No token is set, so that nothing could listen even if the check failed.
  await expectNoStart(box, ["--bind", "0.0.0.0:0"], /--allow-non-loopback/);
  await expectNoStart(box, ["--bind", "127.0.0.1.example:0"], /--allow-non-loopback/);
  box.env.BELAY_TOKEN = freshToken();
  await expectNoStart(box, ["--bind", host], /port is in use/);
  for (const bind of ["8000", "127.0.0.1", "127.0.0.1:70000"]) await expectNoStart(box, ["--bind", bind], /host:port/);
  expect((await box.cli("serve", "--bind", host)).stderr).toContain("--bind needs --http");
});

test("a principals file with a mistake stops the start and names it", async () => {
  const box = makeBox();
  Object.assign(box.env, { A: freshToken(), B: freshToken() });
  const entry = (name, rest) => `[[principals]]\nname = "${name}"\n${rest}\n`;
  const cases = [
    ["[[principals", /not valid TOML/],
    ["", /principals/],
    [entry("a", 'token_env = "A"\nallowed_tool = ["ReadFiles"]'), /allowed_tool/],
    [entry("a b", 'token_env = "A"'), /letters, digits/],
    [entry("a", ""), /principal a: .*exactly one/],
    [entry("a", 'token_env = "A"\ntoken_file = "t"'), /exactly one/],
    [entry("a", 'token_env = "UNSET"'), /UNSET is not set/],
    [entry("a", 'token_env = "A"\ntool_profile = "nosuch"'), /nosuch/],
    [entry("a", 'token_env = "A"\nallowed_tools = ["NoSuch"]'), /NoSuch/],
    [entry("a", 'token_env = "A"') + entry("b", 'token_env = "A"'), /of its own/],
    [entry("a", 'token_env = "A"') + entry("a", 'token_env = "B"'), /of its own/],
  ];
  for (const [text, cause] of cases) {
    await expectNoStart(box, ["--principal-config", privateFile(box, "principals.toml", text)], cause);
  }
  chmodSync(box.path("../principals.toml"), 0o666);
  await expectNoStart(box, ["--principal-config", box.path("../principals.toml")], /chmod 600/);
});
