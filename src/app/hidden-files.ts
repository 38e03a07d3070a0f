// The hidden files that the OS does not keep from the shell. Their lines are masked wherever they appear.
import { filesMatching, hiddenPaths } from "../policy/hidden.ts";
import type { Permissions } from "../policy/permissions.ts";
import { resource } from "../runtime/resources.ts";
import { isDirectory } from "../workspace/plain-file.ts";

/** Finding them walks the workspace. The list is used again for this many times as long as that took. */
const REUSE_FACTOR = 20;

const lists = resource(() => new Map<string, { files: string[]; until: number }>());

/** All of them are masked, also those that the OS hides, since git and other copies may hold their content too. */
export function filesToMask({ read: { hidden } }: Permissions): string[] {
  if (!hidden) return [];
  const key = JSON.stringify(hidden);
  const known = lists.get().get(key);
  const start = performance.now();
  if (known && start < known.until) return known.files;
  const files = hiddenPaths(hidden).flatMap((path) => (isDirectory(path) ? filesMatching(path, "**", true) : path));
  const end = performance.now();
  lists.get().set(key, { files, until: end + REUSE_FACTOR * (end - start) });
  return files;
}
