// The flags of `belay serve --http`.
import { InvalidArgumentError, Option, type OptionValues } from "commander";
import type { HttpOptions } from "../../http/server.ts";
import type { Principal } from "../../policy/principal.ts";
import { isLoopback } from "../../runtime/loopback.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Settings } from "../../runtime/settings.ts";
import { absolutePath, flag, numberFrom } from "./flag.ts";

export const TOKEN_VARIABLES = ["BELAY_TOKEN", "WINX_HTTP_TOKEN"];

function address(text: string): HttpOptions["bind"] {
  const [, name, port] = /^([\w.-]+|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(text) ?? [];
  const host = name && URL.parse(`http://${name}:${port}`)?.hostname;
  if (!host) throw new InvalidArgumentError("Give host:port, such as 127.0.0.1:8000 or [::1]:8000.");
  return { host, port: Number(port) };
}

/** A tunnel prints its address as a URL, so that is taken too. */
function hosts(text: string, earlier: string[] = []): string[] {
  const named = text.split(",").map((entry) => {
    const host = URL.parse(entry.includes("://") ? entry : `https://${entry.trim()}`)?.host;
    if (!host || host.includes("*")) throw new InvalidArgumentError("Give an exact name, such as mcp.example.com.");
    return host;
  });
  return [...earlier, ...named];
}

/** Gives the origin. The URL that is pasted into a client, which ends in /mcp, is taken too. */
function publicOrigin(text: string): string {
  const url = URL.parse(text);
  if (!url || !(url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname)))) {
    throw new InvalidArgumentError("Give an HTTPS URL, such as https://mcp.example.com. Only loopback may use http.");
  }
  if (!/^(\/mcp)?\/?$/.test(url.href.replace(url.origin, "")) || !/^[\w.:[\]-]+$/.test(url.host)) {
    throw new InvalidArgumentError(
      "Give only the scheme and an exact host: clients look for OAuth at the host's root.",
    );
  }
  return url.origin;
}

export function httpFlags(): Option[] {
  return [
    flag("--http", "serve Streamable HTTP at /mcp instead of stdio"),
    flag("--bind <host:port>", "where to listen")
      .argParser(address)
      .default({ host: "127.0.0.1", port: 8000 }, "127.0.0.1:8000"),
    flag("--token-file <file>", "the bearer token (default: $BELAY_TOKEN)").argParser(absolutePath),
    flag("--principal-config <file>", "a TOML file of callers, each with its own token and limits")
      .argParser(absolutePath)
      .conflicts("tokenFile"),
    flag("--oauth", "let clients sign in with OAuth, once you allow each with `belay approve`"),
    flag("--public-url <url>", "the HTTPS address at which clients reach the server, such as a tunnel's").argParser(
      publicOrigin,
    ),
    flag("--allowed-host <name>", "also accept this Host and Origin, such as a tunnel's (repeatable)").argParser(hosts),
    flag("--allow-non-loopback", "let --bind name an address that other machines can reach"),
    flag("--allow-query-token", "also accept ?token= in the URL"),
    flag("--requests-per-minute <count>", "the limit for each principal").argParser(numberFrom(1)).default(120_000),
    flag("--max-concurrency <count>", "calls at once for each principal").argParser(numberFrom(1)).default(256),
    // Winx has this flag. It is declared so that it can be refused with advice, and without repeating the secret.
    new Option("--token <secret>").hideHelp(),
  ].map((option) => option.helpGroup("HTTP options:"));
}

export async function startHttp(options: OptionValues, settings: Settings, operator: Principal): Promise<void> {
  const { bind, tokenFile, principalConfig, publicUrl, requestsPerMinute, maxConcurrency } = options;
  if (options.token !== undefined) {
    throw new Refusal("--token would show the token to every user in `ps`. Use --token-file or BELAY_TOKEN.");
  }
  if (!isLoopback(bind.host) && !options.allowNonLoopback) {
    throw new Refusal(
      `Other machines can reach ${bind.host}, and Belay does not encrypt. ` +
        "Bind 127.0.0.1 behind a tunnel or a proxy, or give --allow-non-loopback.",
    );
  }
  if (options.oauth && !publicUrl) {
    throw new Refusal("--oauth needs --public-url, the address at which clients reach the server, such as a tunnel's.");
  }
  const oauth = options.oauth ? await import("../../http/oauth/routes.ts") : undefined;
  const { loadLogins } = await import("../../http/logins.ts");
  const sources = { tokenFile, principalConfig, variables: TOKEN_VARIABLES, oauthFolder: oauth?.protectedFolder() };
  const { logins, variables, operator: guardedOperator } = loadLogins(sources, operator);
  (await import("../../http/server.ts")).serveHttp(
    { ...settings, secretVariables: [...settings.secretVariables, ...variables] },
    {
      bind,
      logins,
      publicUrl,
      issuer: oauth?.createIssuer(publicUrl, guardedOperator),
      // Any port is allowed, since a proxy may leave the port out of Host.
      allowedHosts: [...(options.allowedHost ?? []), ...(publicUrl ? [new URL(publicUrl).hostname] : [])],
      allowQueryToken: Boolean(options.allowQueryToken),
      requestsPerMinute,
      maxConcurrency,
    },
  );
}
