// Who may call over HTTP: one token, or the principals of a TOML file in Winx's format.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import type { Principal } from "../policy/principal.ts";
import { principalFrom } from "../policy/principal.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { addSecret } from "../secrets/redact.ts";
import { allowedTools } from "../tools/registry.ts";
import { resolvePath } from "../workspace/paths.ts";
import { readGuarded, tokenDigest, tokenInFile, tokenInVariable } from "./tokens.ts";

export interface Login {
  digest: Uint8Array;
  principal: Principal;
}

export interface LoginSources {
  tokenFile?: string;
  principalConfig?: string;
  /** Where to look for a token when no file is given. */
  variables: string[];
  /** The folder of the OAuth store. With OAuth, a server needs no token of its own. */
  oauthFolder?: string;
}

interface Credential {
  principal: Principal;
  token: string;
  file?: string;
}

const list = z.array(z.string()).optional();
const PrincipalSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "use up to 64 ASCII letters, digits, _ and -"),
  token_file: z.string().optional(),
  token_env: z.string().optional(),
  tool_profile: z.string().optional(),
  allowed_tools: list,
  mode: z.string().optional(),
  allowed_globs: list,
  allowed_commands: list,
  allow_write: list,
  allow_paths: list,
  hide: list,
  no_network: z.boolean().optional(),
});
const PrincipalsFile = z.strictObject({ principals: z.array(PrincipalSchema).min(1) });

/** Keeps a remote name apart from the caller on stdio, whatever the file calls it. */
const remote = (name: string): string => `http:${name}`;

function entriesIn(path: string): z.output<typeof PrincipalSchema>[] {
  const text = readGuarded(path, "principals file", 0o022);
  let data: unknown;
  try {
    data = Bun.TOML.parse(text);
  } catch (error) {
    throw new Refusal(`${path} is not valid TOML: ${messageOf(error)}`);
  }
  const parsed = PrincipalsFile.safeParse(data);
  if (!parsed.success) throw new Refusal(`${path} is not a valid principals file.\n${z.prettifyError(parsed.error)}`);
  return parsed.data.principals;
}

function credentialsIn(path: string, operator: Principal): Credential[] {
  const located = (name: string): string => resolvePath(name, dirname(path));
  return entriesIn(path).map(({ token_file, token_env: variable, ...entry }) => {
    try {
      const folders = { allow_write: entry.allow_write?.map(located), allow_paths: entry.allow_paths?.map(located) };
      const tools = allowedTools(entry.allowed_tools, entry.tool_profile);
      const principal = { ...principalFrom({ ...entry, ...folders, tools }, operator), name: remote(entry.name) };
      if (variable && !token_file) return { principal, token: tokenInVariable(variable) };
      if (!token_file || variable) throw new Refusal("Give exactly one of token_file and token_env.");
      return { principal, token: tokenInFile(located(token_file)), file: located(token_file) };
    } catch (error) {
      throw new Refusal(`${path}, principal ${entry.name}: ${messageOf(error)}`);
    }
  });
}

/** A lone token is named by its digest, so that it finds its threads after a restart and no other token does. */
function loneCredential({ tokenFile: file, variables, oauthFolder }: LoginSources, operator: Principal): Credential[] {
  const variable = variables.find((name) => process.env[name]);
  const token = file ? tokenInFile(file) : variable && tokenInVariable(variable);
  if (!token && oauthFolder) return [];
  if (!token) {
    throw new Refusal(
      "HTTP needs a bearer token. Make one with `belay token <file>` and give --token-file <file>, " +
        `or set ${variables[0]}, or give --principal-config or --oauth.`,
    );
  }
  return [{ principal: { ...operator, name: remote(tokenDigest(token).toHex().slice(0, 12)) }, token, file }];
}

function refuseDuplicates(credentials: Credential[]): void {
  for (const credential of credentials) {
    const { name } = credential.principal;
    const first = credentials.find((other) => other.token === credential.token || other.principal.name === name);
    if (first === credential) continue;
    throw new Refusal(`Each principal needs a name and a token of its own: see ${first?.principal.name} and ${name}.`);
  }
}

export interface LoadedLogins {
  logins: Login[];
  /** The variables that turned out to hold tokens. */
  variables: string[];
  /** The operator, with the files that hold tokens marked as secret, for the principals that OAuth derives from it. */
  operator: Principal;
}

export function loadLogins(sources: LoginSources, operator: Principal): LoadedLogins {
  const { principalConfig } = sources;
  const credentials = principalConfig ? credentialsIn(principalConfig, operator) : loneCredential(sources, operator);
  refuseDuplicates(credentials);
  const files = [principalConfig, sources.oauthFolder, ...credentials.map(({ file }) => file)];
  const secretFiles = files.flatMap((file) => (file ? realpathSync(file) : []));
  for (const { token } of credentials) addSecret(token);
  const guarded = (principal: Principal): Principal => ({
    ...principal,
    ceiling: { ...principal.ceiling, secretFiles },
  });
  return {
    logins: credentials.map(({ token, principal }) => ({ digest: tokenDigest(token), principal: guarded(principal) })),
    operator: guarded(operator),
    variables: Object.keys(process.env).filter((name) =>
      credentials.some(({ token }) => process.env[name]?.includes(token)),
    ),
  };
}
