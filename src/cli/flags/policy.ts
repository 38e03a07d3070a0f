// The flags that restrict a server.

import type { Option, OptionValues } from "commander";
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
    flag("--confirm [level]", "ask a person before what destroys or publishes; with `all`, before every change"),
    flag("--no-redact", "do not hide keys, tokens and passwords in replies"),
  ];
}

export function policySettings(options: OptionValues): Pick<Settings, "confirm" | "redact"> {
  // Commander reads a variable for a flag with an optional value, but gives `true` for the bare flag.
  return { confirm: confirmLevel(String(options.confirm ?? "off")), redact: options.redact };
}

/** Winx's sandbox also hides the home folder, which no mode here does, so it is not silently mapped to one. */
function checkWinxSandbox(): void {
  if (OFF.test(process.env.WINX_SANDBOX ?? "")) return;
  throw new Refusal(
    "WINX_SANDBOX is set. Belay's equivalent is --mode code_writer, with --allow-write for further folders; " +
      "it limits writing, not reading. Use that, and unset WINX_SANDBOX.",
  );
}

/** The caller on stdio. Over HTTP, no principal gets more than this one. */
export function operatorPrincipal(options: OptionValues): Principal {
  checkWinxSandbox();
  const winxPaths = process.env.WINX_ALLOW_PATHS?.split(":").filter(Boolean);
  if (winxPaths?.length && options.allowPath) {
    throw new Refusal("WINX_ALLOW_PATHS and its equivalent, --allow-path, are both set. Keep one.");
  }
  return principalOf({
    name: LOCAL,
    mode: options.mode,
    allowed_globs: options.allowGlob,
    allowed_commands: options.allowCommand,
    allow_write: options.allowWrite,
    allow_paths: winxPaths?.length ? winxPaths : options.allowPath,
    tools: allowedTools(options.allowTool, options.toolProfile),
  });
}
