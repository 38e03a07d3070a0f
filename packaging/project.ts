// What a release is called, where it is found, and the systems it is built for.
import { join } from "node:path";
import { homepage, version } from "../package.json";

export const root = join(import.meta.dir, "..");

/** `homepage` in package.json is the one place that holds the project's address. */
export const DOWNLOADS = `${homepage}/releases/download/v${version}`;

export const TARGETS = [
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "darwin-arm64",
  "darwin-x64",
] as const;

export type Target = (typeof TARGETS)[number];

export const stemOf = (target: string): string => `belay-${version}-${target}`;
export const archiveOf = (target: Target): string => `${stemOf(target)}.tar.gz`;
