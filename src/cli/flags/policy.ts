// The flags that restrict a server.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import type { Option, OptionValues } from "commander";
import { modeFrom, narrowed } from "../../policy/mode.ts";
import { LOCAL, type Principal, principalOf } from "../../policy/principal.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Settings } from "../../runtime/settings.ts";
import { allowedTools } from "../../tools/registry.ts";
import { flag } from "./flag.ts";

const OFF = /^(|0|false|no|off)$/i;

/** A flag that may be repeated, or hold several items between `separator`s. */
function listFlag(usage: string, description: string, separator: RegExp): Option {
  const add = (text: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...text.split(separator).map((item) => item.trim()),
  ];
  return flag(usage, description).argParser(add);
}

function confirmLevel(text: string): Settings["confirm"] {
  if (/^all$/i.test(text)) return "all";
  if (/^(risky|1|true|yes|on)$/i.test(text)) return "risky";
  if (OFF.test(text)) return "off";
  throw new Refusal(`--confirm takes "risky" (the default) or "all", not "${text}".`);
}

export function policyFlags(): Option[] {
  return [
    flag("--mode <mode>", "the widest mode that a chat may use: wcgw, code_writer or architect"),
    // A comma between braces is part of the glob.
    listFlag("--allow-glob <glob>", "code_writer, writing only these files (repeat, or use commas)", /,(?![^{]*})/),
    listFlag(
      "--allow-command <words>",
      "code_writer, running only commands that start so (repeat, or use commas)",
      /,/,
    ),
    listFlag("--allow-write <dir>", "one more folder that a code_writer shell may write (repeat, or use colons)", /:/),
    listFlag(
      "--allow-path <dir>",
      "keep the file tools to the workspace and these folders (repeat, or use colons)",
      /:/,
    ),
    listFlag("--allow-tool <name>", "offer only these tools (repeat, or use commas)", /,/),
    flag("--tool-profile <name>", "offer only a set of tools: full, coding, read-only or terminal"),
    listFlag("--hide <glob>", "keep these files from the model (repeat, or use commas)", /,(?![^{]*})/),
    flag("--no-network", "give shells no network"),
    flag("--unprotected", "turn off the safety net and its holds, as for a container"),
    flag("--confirm [level]", "also ask a person before what destroys files; with `all`, before every change"),
    flag("--no-redact", "do not hide keys, tokens and passwords in replies"),
  ];
}

export function policySettings(options: OptionValues): Pick<Settings, "confirm" | "redact" | "unprotected"> {
  // Commander reads a variable for a flag with an optional value, but gives `true` for the bare flag.
  return {
    confirm: confirmLevel(String(options.confirm ?? "off")),
    redact: options.redact,
    unprotected: Boolean(options.unprotected),
  };
}

const pathsIn = (variable: string): string[] => process.env[variable]?.split(":").filter(Boolean) ?? [];

/** Winx's sandbox writes only the workspace and `/tmp`, and cannot read the home folder. It skips paths that are missing. */
function underWinxSandbox(principal: Principal): Principal {
  if (OFF.test(process.env.WINX_SANDBOX ?? "")) return principal;
  const existing = (variable: string): string[] =>
    pathsIn(variable)
      .filter(existsSync)
      .map((path) => realpathSync(path));
  const { mode, writable } = principal.ceiling;
  const ceiling = {
    ...principal.ceiling,
    mode: narrowed(mode, modeFrom({ name: "code_writer" })),
    writable: [...writable, ...existing("WINX_SANDBOX_RW_PATHS")],
    hideFolders: { folders: [realpathSync(homedir())], except: existing("WINX_SANDBOX_RO_PATHS") },
  };
  return { ...principal, ceiling };
}

/** The caller on stdio. Over HTTP, no principal gets more than this one. */
export function operatorPrincipal(options: OptionValues): Principal {
  const winxPaths = pathsIn("WINX_ALLOW_PATHS");
  if (winxPaths.length && options.allowPath) {
    throw new Refusal("WINX_ALLOW_PATHS and its equivalent, --allow-path, are both set. Keep one.");
  }
  const principal = principalOf({
    name: LOCAL,
    mode: options.mode,
    allowed_globs: options.allowGlob,
    allowed_commands: options.allowCommand,
    allow_write: options.allowWrite,
    allow_paths: winxPaths.length ? winxPaths : options.allowPath,
    hide: options.hide,
    no_network: !options.network,
    tools: allowedTools(options.allowTool, options.toolProfile),
  });
  return underWinxSandbox(principal);
}
