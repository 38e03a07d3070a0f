import type { Command } from "commander";
import { VERSION } from "../runtime/self.ts";
import type { CheckResult } from "../setup/doctor/checkup.ts";
import { flagFault } from "./flags/client-config.ts";
import { flag } from "./flags/flag.ts";

async function doctor({ json, shell }: { json?: boolean; shell?: string }): Promise<void> {
  const { checkup, describeResult } = await import("../setup/doctor/checkup.ts");
  if (!json) console.log(`Belay ${VERSION} on ${process.platform} ${process.arch}`);
  const checks: CheckResult[] = [];
  for await (const result of checkup(shell ?? (process.env.WINX_SHELL || undefined), flagFault)) {
    checks.push(result);
    if (!json) console.log(describeResult(result));
  }
  const healthy = checks.every(({ status }) => status !== "problem");
  if (json) console.log(JSON.stringify({ version: VERSION, healthy, checks }, null, 2));
  process.exitCode = healthy ? 0 : 1;
}

export function define(program: Command): void {
  program
    .command("doctor")
    .description("try a shell and check the set-up, with a cure for each problem")
    .addOption(flag("--shell <path>", "the bash or zsh to try (default: the one that the server would run)"))
    .option("--json", "print JSON")
    .action(doctor);
}
