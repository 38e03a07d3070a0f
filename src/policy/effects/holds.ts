// The commands whose effects no saved copy can take back, so that a person must agree to them first.
import { readGitCommand } from "./git.ts";
import { parseOptions } from "./options.ts";
import { programName } from "./wrappers.ts";

export type HoldReason = "privileges" | "forced-push" | "publish";

const PRIVILEGED = /^(sudo|sudoedit|doas|su|pkexec|run0|gksudo)$/;

/** For each program, the operands with which it publishes a package or withdraws one. */
const PUBLISHERS: Record<string, RegExp> = {
  npm: /^(un)?publish /,
  pnpm: /^(recursive )?(un)?publish /,
  yarn: /^(workspace \S+ |workspaces foreach )?(npm )?publish /,
  cargo: /^(\+\S+ )?(publish|yank) /,
  twine: /^upload /,
  gem: /^(push|yank) /,
  docker: /^(image |compose |manifest )?push /,
  podman: /^(image )?push /,
  helm: /^push /,
  dotnet: /^nuget (push|delete) /,
  nuget: /^(push|delete) /,
  mix: /^hex\.publish /,
  pod: /^trunk push /,
  ...Object.fromEntries(["mvn", "mvnw"].map((name) => [name, /(^| )(deploy|release:perform) /])),
  ...Object.fromEntries(["gradle", "gradlew"].map((name) => [name, /(^|[ :])publish(?!\w*ToMavenLocal)\w* /])),
  ...Object.fromEntries(["dart", "flutter"].map((name) => [name, /^pub publish /])),
  ...Object.fromEntries(
    "bun deno jsr lerna changeset poetry uv flit hatch pdm maturin vsce ovsx"
      .split(" ")
      .map((name) => [name, /^publish /]),
  ),
};
const VALUED =
  "-w --workspace --prefix -C --dir --cwd --filter -F --registry --userconfig --loglevel --directory --project --config --context -H";

export const HOLD_PROGRAMS: string[] = [...PRIVILEGED.source.slice(2, -2).split("|"), ...Object.keys(PUBLISHERS)];

function forcesPush(args: string[]): boolean {
  const { verb, has, operands } = readGitCommand(args);
  if (verb !== "push" || has("-n --dry-run")) return false;
  return has("-f --force -d --delete --mirror --prune") || operands.some((refspec) => /^[+:]./s.test(refspec));
}

function publishes(program: string, args: string[]): boolean {
  if (!Object.hasOwn(PUBLISHERS, program)) return false;
  const parsed = parseOptions(args, { valued: VALUED });
  const dryRun =
    parsed.has(program === "cargo" ? "-n --dry-run" : "--dry-run") && parsed.value("--dry-run") !== "false";
  if (dryRun || parsed.has("-h --help")) return false;
  return (
    Boolean(PUBLISHERS[program]?.test(`${parsed.operands.join(" ")} `)) ||
    (program === "docker" && args.includes("--push"))
  );
}

/** Why this command is held. It does not look inside wrappers. */
export function holdReason([word, ...args]: string[]): HoldReason | undefined {
  const program = programName(word);
  if (PRIVILEGED.test(program)) return "privileges";
  if (program === "git") return forcesPush(args) ? "forced-push" : undefined;
  return publishes(program, args) ? "publish" : undefined;
}
