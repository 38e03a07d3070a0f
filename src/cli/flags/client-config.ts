// The server's flags as they stand in a client's config, where a mistake would show only in the client's log.
import { resolve } from "node:path";
import { Command } from "commander";
import { messageOf } from "../../runtime/refusal.ts";
import { valueKind } from "../../setup/usage.ts";
import { findShell } from "../../shell/client/program.ts";
import { define as defineServe } from "../serve.ts";
import { httpFlags } from "./http.ts";
import { operatorPrincipal, policySettings } from "./policy.ts";

/** What a client fills in when it starts the server, such as `${workspaceFolder}`. */
const CLIENT_VARIABLE = /\$\{|\{env:/;

/** `belay serve`, made to parse and do nothing more. */
function idleServe(): Command {
  const program = new Command("belay").exitOverride().configureOutput({ outputError: () => {} });
  defineServe(program);
  const serve = (program.commands[0] as Command).helpOption(false).action(() => {});
  for (const option of serve.options) {
    const parse = option.parseArg?.bind(option);
    if (parse) option.argParser((value, previous) => (CLIENT_VARIABLE.test(value) ? previous : parse(value, previous)));
  }
  return serve;
}

/** The reason why a server with these flags would not serve a client on stdio, or undefined if it would. */
export function flagFault(flags: string[]): string | undefined {
  try {
    const serve = idleServe().parse(flags[0] === "serve" ? flags.slice(1) : flags, { from: "user" });
    policySettings(serve.opts());
    operatorPrincipal(serve.opts());
    const { shell } = serve.opts();
    if (shell && !CLIENT_VARIABLE.test(shell)) findShell(shell);
    const forHttp = httpFlags().find((option) => serve.getOptionValueSource(option.attributeName()) === "cli");
    return forHttp && `a client talks on stdio to the server that it starts, so leave out ${forHttp.long}`;
  } catch (error) {
    return messageOf(error)
      .replace(/^error: |\s*Ask the user.*/gs, "")
      .replace("\n", " ");
  }
}

/** Relative paths would break, since the client starts the server in a folder of its own choice. */
export function withAbsolutePaths(flags: string[]): string[] {
  const { options } = idleServe();
  const absolute = (path: string): string => (/^(~|\/|$)/.test(path) ? path : resolve(path));
  const settled = (flag: string | undefined, value: string): string => {
    const option = options.find(({ long }) => long === flag);
    if (!option || !valueKind(option.flags) || CLIENT_VARIABLE.test(value)) return value;
    // `--shell zsh` is a name to look up, and the `--allow-` flags take lists.
    if (flag === "--shell" && !value.includes("/")) return value;
    return flag?.startsWith("--allow-") ? value.split(":").map(absolute).join(":") : absolute(value);
  };
  return flags.map((word, index) => {
    const [, flag, value = ""] = word.match(/^(--[^=]+)=(.*)$/s) ?? [];
    return flag ? `${flag}=${settled(flag, value)}` : settled(flags[index - 1], word);
  });
}
