// The flags that restrict a server.
import type { Option, OptionValues } from "commander";
import { UNRESTRICTED } from "../policy/mode.ts";
import { LOCAL, type Principal } from "../policy/principal.ts";
import type { Settings } from "../thread/settings.ts";

export function policyFlags(): Option[] {
  return [];
}

export function policySettings(_options: OptionValues): Pick<Settings, "confirm" | "redact"> {
  return { confirm: "off", redact: true };
}

/** The caller on stdio. Over HTTP, no principal gets more than this one. */
export function operatorPrincipal(_options: OptionValues): Principal {
  return { name: LOCAL, ceiling: { mode: UNRESTRICTED, writable: [] } };
}
