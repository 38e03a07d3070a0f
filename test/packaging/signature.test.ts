import { expect, test } from "bun:test";
import { signatureFault } from "../../packaging/signature.ts";

/** A Mach-O file of one and a half pages, with one load command and an ad-hoc signature. */
function signed() {
  const code = Buffer.alloc(6144, "code");
  for (const [offset, value] of Object.entries({ 16: 1, 32: 0x1d, 36: 16, 40: code.length })) {
    code.writeUInt32LE(value, Number(offset));
  }
  const blob = Buffer.alloc(20 + 40);
  for (const [offset, value] of Object.entries({ 16: 20, 20: 0xfade0c02, 32: 2, 36: 40, 48: 2, 52: code.length })) {
    blob.writeUInt32BE(value, Number(offset));
  }
  blob.set([32, 2, 0, 12], 56);
  const hashes = [code.subarray(0, 4096), code.subarray(4096)].map((page) => Bun.CryptoHasher.hash("sha256", page));
  return Buffer.concat([code, blob, ...hashes]);
}

test("a signature is refused once a byte of the code has changed, or it is gone", () => {
  const file = signed();
  expect(signatureFault(file)).toBeUndefined();
  expect(signatureFault(file.subarray(0, 6144))).toMatch(/no signature/);
  file[6143] ^= 1;
  expect(signatureFault(file)).toMatch(/page 1/);
});
