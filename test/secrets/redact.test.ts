import { expect, test } from "bun:test";
import { createPublicKey } from "node:crypto";
import { rootCertificates } from "node:tls";
import * as fc from "fast-check";
import { scannerOf } from "../../src/secrets/leads.ts";
import { addSecret, findSecrets, PLACEHOLDER, redact, unfinishedTail } from "../../src/secrets/redact.ts";
import { TOKEN_FORMATS } from "../../src/secrets/tokens.ts";
import { seeded } from "../support/checks.ts";
import { githubToken, materialOf, privateKey, SAMPLES, streamed } from "./samples.ts";

const everyCut = (text) => Array.from(text, (_, at) => [text.slice(0, at), text.slice(at)]);

test("every kind in the table has a sample", () => {
  expect(TOKEN_FORMATS.filter(({ kind }) => !SAMPLES.some((sample) => sample.kind === kind))).toEqual([]);
});

test("each secret, and nothing else, is hidden in the places where secrets appear", () => {
  const places = ["%", "NOTE=%\r\n", '{"a":"%"}', "é → % ←", "+%", '"line\\n%\\n"', "\x1b[31m%\x1b[0m", "'%',"];
  for (const { kind, secret, before, after } of SAMPLES) {
    for (const place of places) {
      const around = (value) => place.replace("%", () => before + value + after);
      const hidden = around(`[REDACTED:${kind}]`);
      expect([redact(around(secret)), redact(hidden)]).toEqual([hidden, hidden]);
    }
    expect(`[REDACTED:${kind}]`).toMatch(PLACEHOLDER);
  }
});

test("wherever a stream is cut, no more than a token's public prefix shows", () => {
  for (const { secret, before, after } of SAMPLES) {
    const text = `key ${before}${secret}${after} end\n`;
    for (const chunks of [...everyCut(text), [...text]]) {
      const [, prefix, rest] = /^key (.*)\[REDACTED:[a-z-]+\](.*) end\n$/.exec(streamed(chunks)) ?? [];
      expect(rest, chunks.join("|")).toBe(after);
      const leads = TOKEN_FORMATS.flatMap((kind) => kind.leads);
      expect(prefix === before || leads.some((lead) => (before + lead).startsWith(prefix)), prefix).toBe(true);
    }
  }
});

test("the quick search finds the leads that a plain one does", async () => {
  const leads = ["sk-", "sk-a", "://", "ssk_a"];
  const find = (_text, start, kind, found) => void found.push({ start, kind });
  const scan = scannerOf([
    { leads, find },
    { leads: ["ask"], anyCase: true, find },
  ]);
  const text = fc.array(fc.constantFrom(..."sSk-aA:/ é\u0173", "ASK", ...leads)).map((parts) => parts.join(""));
  const property = fc.property(text, (text) => {
    const plain = [...text].flatMap((_, start) =>
      [...leads, "ask"]
        .filter((kind) => (kind === "ask" ? text.toLowerCase() : text).startsWith(kind, start))
        .map((kind) => ({ start, kind })),
    );
    expect(scan(text)).toEqual(plain);
  });
  await fc.assert(property, seeded(1000));
});

test("a token that a program has shortened is hidden too", () => {
  expect(redact(`a ${githubToken.slice(0, 20)}… b`)).toBe("a [REDACTED:github-token]… b");
});

test("a name or header that holds no secret of its own does not cover for one inside its value", () => {
  const token = `hf_${"abcdefgH".repeat(5)}`;
  for (const before of ["Bearer ", "HF_TOKEN="])
    expect(redact(before + token)).toBe(`${before}[REDACTED:huggingface-token]`);
});

test("prompts and progress are not held back", () => {
  const texts = [
    "Password: ",
    ">>> ",
    "Listening on http://localhost:3000",
    "task-",
    "50% done",
    "ghp_abc\n",
    "g",
    "Your API_KEY: ",
    "http://localhost:3000/a",
  ];
  expect(texts.filter((text) => unfinishedTail(text))).toEqual([]);
});

const rsa = privateKey();
const KEYS = [
  rsa,
  privateKey("rsa", "pkcs1", { cipher: "aes-128-cbc", passphrase: "made up" }),
  privateKey("ec", "sec1"),
  privateKey("ed25519"),
  rsa.replaceAll("PRIVATE KEY", "OPENSSH PRIVATE KEY"),
  rsa.replaceAll("PRIVATE KEY", "PGP PRIVATE KEY BLOCK").replace("\n", "\nVersion: 1\n\n"),
];
const leaked = (key, shown) =>
  materialOf(key).filter((line) => shown.includes(line.slice(0, 12)) || shown.includes(line.slice(-12)));

test("a private key is hidden however it is laid out, and its lines stay", () => {
  const layouts = [
    (key) => key,
    (key) => key.replaceAll("\n", "\r\n"),
    (key) => key.replaceAll("\n", " "),
    (key) => JSON.stringify({ private_key: key }),
    (key) => key.replace(/^(?=.)/gm, "    "),
    (key) => key.replace(/^(?=.)/gm, "+"),
    (key) => key.replace(/^(?=.)/gm, "config/keys/server.pem:12:"),
    (key) => key.replace(/^.+$/gm, '  "$&\\n" +'),
  ];
  for (const text of KEYS.flatMap((key) => layouts.map((layout) => [key, `above\n${layout(key)}\nbelow\n`]))) {
    const shown = redact(text[1]);
    expect(leaked(text[0], shown)).toEqual([]);
    expect(shown).toMatch(/^above\n.*\[REDACTED:private-key\].*\nbelow\n$/s);
    expect(shown.replace(/[^\r\n]/g, "")).toBe(text[1].replace(/[^\r\n]/g, ""));
  }
});

test("a private key is hidden when only its head, its tail or its middle is shown", () => {
  const lines = rsa.split(/(?<=\n)/);
  const part = (from, to) => lines.slice(from, to).join("");
  for (let at = 2; at < lines.length - 2; at++) {
    expect(leaked(rsa, redact(part(0, at + 1)) + redact(part(at)) + redact(part(at, at + 1), part(0, at)))).toEqual([]);
  }
  expect(redact(`${part(0, 3)}done\n`)).toEndWith("]\ndone\n");
});

const bare = (key) => key.replace(/^-----.*\n/gm, "");

test("a private key is hidden without its first and last lines, and when it is encoded once more", () => {
  for (const key of [rsa, privateKey("rsa", "pkcs1"), privateKey("ec"), ...KEYS.slice(2, 4)]) {
    const inDiff = bare(key)
      .replace(/^(?=.)/gm, " ")
      .replace("\n", "\n@@ -11,7 +11,7 @@\n");
    for (const text of [bare(key), inDiff]) expect(leaked(key, redact(text))).toEqual([]);
    expect(redact(`client-key-data: ${btoa(key)}\nname: a\n`)).toBe(
      "client-key-data: [REDACTED:private-key]\nname: a\n",
    );
  }
});

test("a private key is hidden wherever a stream is cut", () => {
  for (const key of KEYS.slice(1, 4)) {
    for (const chunks of [...everyCut(key), [...key]]) expect(leaked(key, streamed(chunks))).toEqual([]);
  }
});

test("code, examples and public material are left alone", () => {
  const texts = [
    'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parsePrivateKeyFromPemEncodedString(pem);',
    'const [HEAD, FOOT] = ["-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"];',
    ...rootCertificates,
    btoa(rootCertificates[0]),
    createPublicKey(rsa).export({ type: "spki", format: "pem" }),
    "API_KEY = process.env.S3_API_V2_KEY; DB_PASSWORD=/run/secrets/db_password_2; END_TOKEN = Kind.Utf8StringLiteralToken",
    '"?password=" + password; `&password=${password}`; "&password=%s"; Basic configuration; ssh://host:team/project@v1',
    "postgres://user:password@host postgres://${USER}:${PASS}@host mysql://a:$PASS@b ftp://%s:%s@c x://a:<password>@d",
    "https://example.com:8080/a@b ssh://git@example.com:22/a https://example.com:80?mail=a@b.c",
    "task-0123456789abcdef0123456789abcdef01 npm_package_version sk-fading-circle ghp_ Bearer token",
    "//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJmaWxlIjoiYS5qcyJ9",
  ];
  expect(texts.map((text) => redact(text))).toEqual(texts);
});

test("a value that is added is hidden from then on, across a cut too", () => {
  const value = "0f.8e+7d6c5b4a39281706f5e4d3c2b1a0";
  expect(redact(value)).toBe(value);
  addSecret(value);
  expect(streamed([`a ${value.slice(0, 20)}`, `${value.slice(20)} b`])).toBe("a [REDACTED:belay-token] b");
});

test("spans are in order and within lines, in any mix of secrets", async () => {
  const piece = fc.constantFrom(
    ...'\n\n :@"',
    "\r\n",
    "://",
    "Bearer ",
    "text",
    githubToken,
    ...KEYS[3].split("\n"),
    KEYS[2],
  );
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const text = pieces.join("");
    let at = 0;
    for (const { start, end } of findSecrets(text)) {
      expect(at <= start && start < end && !/[\r\n]/.test(text.slice(start, end))).toBe(true);
      at = end;
    }
    expect(redact(text)).not.toContain(githubToken);
  });
  await fc.assert(property, seeded(1000));
});
