// Checks the ad-hoc signature that Bun gives a macOS executable. macOS kills one whose signature is stale, and a
// release is built on Linux, where there is no `codesign`. The layouts are those of Apple's loader.h and cs_blobs.h.
const LC_CODE_SIGNATURE = 0x1d;
const CODE_DIRECTORY = 0xfade0c02;
const AD_HOC = 0x2;
const SHA256 = 2;

function signatureOffset(file: Buffer): number | undefined {
  for (let left = file.readUInt32LE(16), at = 32; left > 0; left--, at += file.readUInt32LE(at + 4)) {
    if (file.readUInt32LE(at) === LC_CODE_SIGNATURE) return file.readUInt32LE(at + 8);
  }
  return undefined;
}

/** What is wrong with the signature, if anything. */
export function signatureFault(file: Buffer): string | undefined {
  const start = signatureOffset(file);
  if (start === undefined || start + 20 > file.length) return "it has no signature";
  const directory = file.subarray(start + file.readUInt32BE(start + 16));
  const field = (offset: number): number => directory.readUInt32BE(offset);
  if (field(0) !== CODE_DIRECTORY || !(field(12) & AD_HOC) || directory[37] !== SHA256) {
    return "its signature is not an ad-hoc one with SHA-256";
  }
  const [hashes, pages, limit, pageSize] = [field(16), field(28), field(32), 2 ** directory.readUInt8(39)];
  if (limit !== start || pages !== Math.ceil(limit / pageSize)) return "its signature does not cover all of it";
  for (let page = 0; page < pages; page++) {
    const bytes = file.subarray(page * pageSize, Math.min((page + 1) * pageSize, limit));
    const signed = directory.subarray(hashes + page * 32, hashes + (page + 1) * 32);
    if (!Bun.CryptoHasher.hash("sha256", bytes).equals(signed)) return `page ${page} differs from what was signed`;
  }
  return undefined;
}
