// Finds the secrets that have a recognisable shape, by the formats that their providers publish.
import { lazy } from "../runtime/resources.ts";
import { matchAt, type Secret, type SecretRule } from "./leads.ts";
import { isRandom } from "./values.ts";
import { continuationsOf } from "./wrapped.ts";

interface TokenFormat {
  kind: string;
  /** Literal texts, one of which comes first. */
  leads: string[];
  /** What follows the lead. With a group, only that group is secret; otherwise the lead and all of this are. */
  rest: RegExp;
  /** The lead is short enough to occur inside words and encoded data, so it counts only where a word starts. */
  weak?: boolean;
  /** Tells a value from a name or an example of the same shape. */
  plausible?(secret: string): boolean;
}

const hasDigitOrCapital = (secret: string): boolean => /[\dA-Z]/.test(secret);
const hasDigit = (secret: string): boolean => /\d/.test(secret);

const isLogin = (base64: string): boolean => /^[!-~]*:[ -~]+$/.test(Buffer.from(base64, "base64").toString("latin1"));

/** Between a setting's name and its value, in shell, INI, JSON, YAML and source code. */
const ASSIGNS = String.raw`\\?["']?[ \t]{0,40}(?:=>|[=:]|[ \t])[ \t]{0,40}\\?["']?`;
const assigned = (value: RegExp): RegExp => new RegExp(`${ASSIGNS}(${value.source})`);

/** What documentation and templates put where a URL's password goes. */
const STAND_IN = /^(?:\$[A-Za-z_]\w*|%\w|%\w+%|\*+|x+|\.+|(?:my|your)?[-_]?(?:p|pw|pwd|pass|passwd|password|token))$/i;
const isPassword = (secret: string): boolean => !STAND_IN.test(secret) && !/^\$\(|^%\(|^\d+[?#,;]/.test(secret);

/** Where two formats share a lead, the first that fits is used. */
export const TOKEN_FORMATS: TokenFormat[] = [
  { kind: "github-token", leads: ["ghp_", "gho_", "ghu_", "ghr_"], rest: /[A-Za-z\d]{30,}/ },
  { kind: "github-token", leads: ["ghs_"], rest: /\d{1,12}_eyJ[\w.-]{30,}|[A-Za-z\d]{30,}/ },
  { kind: "github-token", leads: ["github_pat_"], rest: /\w{40,}/, plausible: hasDigitOrCapital },
  {
    kind: "gitlab-token",
    leads: ["glpat-", "gldt-", "glrt-", "glcbt-", "glptt-", "gloas-", "glagent-", "glft-", "glsoat-", "GR1348941"],
    rest: /[\w-]{20,}(?:\.[a-z\d]{2,9}){0,2}/,
  },
  { kind: "belay-token", leads: ["belay_at_", "belay_rt_", "belay_cs_", "belay_ac_"], rest: /[a-f\d]{16,}/ },
  { kind: "anthropic-key", leads: ["sk-ant-"], rest: /[\w-]{24,}/ },
  { kind: "openrouter-key", leads: ["sk-or-v1-"], rest: /[a-f\d]{48,}/ },
  { kind: "openai-key", leads: ["sk-proj-", "sk-svcacct-", "sk-admin-"], rest: /[\w-]{24,}/ },
  { kind: "openai-key", leads: ["sk-"], rest: /[A-Za-z\d]{32,}/, weak: true },
  { kind: "groq-key", leads: ["gsk_"], rest: /[A-Za-z\d]{48,}/ },
  { kind: "xai-key", leads: ["xai-"], rest: /[A-Za-z\d]{60,}/ },
  { kind: "huggingface-token", leads: ["hf_"], rest: /[A-Za-z\d]{34,}/, weak: true },
  { kind: "aws-access-key", leads: ["AKIA", "ASIA"], rest: /[A-Z\d]{16}(?![A-Za-z\d+])/, weak: true },
  {
    kind: "aws-secret-key",
    leads: ["secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"],
    rest: assigned(/[A-Za-z\d/+]{40,}/),
  },
  {
    kind: "aws-session-token",
    leads: ["aws_session_token", "AWS_SESSION_TOKEN", "SessionToken"],
    rest: assigned(/[A-Za-z\d/+]{100,}={0,2}/),
  },
  { kind: "google-api-key", leads: ["AIza"], rest: /[\w-]{35,}/, weak: true },
  { kind: "google-oauth-secret", leads: ["GOCSPX-"], rest: /[\w-]{24,}/ },
  { kind: "google-oauth-token", leads: ["ya29."], rest: /[\w-][\w.-]{30,}/, weak: true },
  { kind: "azure-key", leads: ["AccountKey=", "SharedAccessKey="], rest: /([A-Za-z\d/+]{40,}={0,2})/ },
  { kind: "digitalocean-token", leads: ["dop_v1_", "doo_v1_", "dor_v1_"], rest: /[a-f\d]{64,}/ },
  {
    kind: "slack-token",
    leads: ["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"],
    rest: /\d[A-Za-z\d-]{16,}/,
  },
  { kind: "slack-webhook", leads: ["hooks.slack.com/services/"], rest: /(T\w{6,12}\/B\w{6,12}\/\w{20,})/ },
  { kind: "discord-webhook", leads: ["discord.com/api/webhooks/"], rest: /\d{15,22}\/([\w-]{50,})/ },
  {
    kind: "stripe-key",
    leads: ["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "whsec_"],
    rest: /[A-Za-z\d]{20,}/,
  },
  { kind: "sendgrid-key", leads: ["SG."], rest: /[\w-]{20,24}\.[\w-]{40,}/, weak: true },
  { kind: "shopify-token", leads: ["shpat_", "shpca_", "shppa_", "shpss_"], rest: /[a-fA-F\d]{32,}/ },
  { kind: "npm-token", leads: ["npm_"], rest: /[A-Za-z\d]{36,}/ },
  { kind: "npm-token", leads: [":_authToken="], rest: /"?([\w+/=.-]{20,})/ },
  { kind: "pypi-token", leads: ["pypi-Ag"], rest: /[\w-]{48,}/ },
  { kind: "rubygems-key", leads: ["rubygems_"], rest: /[a-f\d]{48,}/ },
  { kind: "docker-token", leads: ["dckr_pat_", "dckr_oat_"], rest: /[\w-]{24,}/ },
  { kind: "vault-token", leads: ["hvs.", "hvb."], rest: /[\w-]{24,}/, weak: true, plausible: hasDigit },
  { kind: "linear-key", leads: ["lin_api_"], rest: /[A-Za-z\d]{36,}/ },
  { kind: "supabase-key", leads: ["sb_secret_", "sbp_"], rest: /[\w-]{30,}/, weak: true, plausible: hasDigit },
  { kind: "tailscale-key", leads: ["tskey-"], rest: /[a-z]{3,8}-[A-Za-z\d]{8,20}-[A-Za-z\d]{20,}/ },
  { kind: "age-key", leads: ["AGE-SECRET-KEY-1"], rest: /[A-Z\d]{58,}/ },
  { kind: "perplexity-key", leads: ["pplx-"], rest: /[A-Za-z\d]{48,}/ },
  { kind: "databricks-token", leads: ["dapi"], rest: /[a-f\d]{32}(?:-\d)?/, weak: true },
  { kind: "atlassian-token", leads: ["ATATT3"], rest: /[\w=-]{100,}/, weak: true },
  { kind: "notion-token", leads: ["ntn_"], rest: /\d{11}[A-Za-z\d]{32,}/ },
  { kind: "postman-key", leads: ["PMAK-"], rest: /[a-f\d]{24}-[a-f\d]{34}/ },
  { kind: "sentry-token", leads: ["sntrys_", "sntryu_"], rest: /[\w+/=]{64,}/ },
  { kind: "grafana-token", leads: ["glsa_", "glc_"], rest: /[\w+/]{40,}={0,2}/, weak: true, plausible: hasDigit },
  { kind: "heroku-key", leads: ["HRKU-"], rest: /[\w-]{36,}/ },
  { kind: "planetscale-token", leads: ["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], rest: /[\w=.-]{32,}/ },
  { kind: "pulumi-token", leads: ["pul-"], rest: /[a-f\d]{40}/, weak: true },
  { kind: "terraform-token", leads: [".atlasv1."], rest: /([\w=-]{60,})/ },
  { kind: "onepassword-token", leads: ["ops_eyJ"], rest: /[\w+/-]{100,}={0,2}/ },
  { kind: "doppler-token", leads: ["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], rest: /(?:[\w-]{2,35}\.)?[A-Za-z\d]{40,}/ },
  { kind: "dynatrace-token", leads: ["dt0c01."], rest: /[A-Za-z\d]{24}\.[A-Za-z\d]{64}/ },
  {
    kind: "fly-token",
    leads: ["fo1_", "fm1a_", "fm1r_", "fm2_"],
    rest: /[\w+/-]{43,}={0,3}/,
    weak: true,
    plausible: isRandom,
  },
  { kind: "artifactory-token", leads: ["AKCp", "cmVmdGtu"], rest: /[A-Za-z\d]{56,}/, weak: true },
  { kind: "brevo-key", leads: ["xkeysib-", "xsmtpsib-"], rest: /[a-f\d]{64}-[A-Za-z\d]{16}/ },
  { kind: "square-token", leads: ["sq0atp-", "sq0csp-"], rest: /[\w-]{22,}/ },
  { kind: "openshift-token", leads: ["sha256~"], rest: /[\w-]{43}/ },
  { kind: "teams-webhook", leads: ["/IncomingWebhook/"], rest: /([a-f\d]{32}\/[\w/-]{36,})/ },
  { kind: "telegram-token", leads: ["telegram.org/bot"], rest: /\d{5,16}:([\w-]{34,})/ },
  { kind: "azure-signature", leads: ["&sig=", "?sig=", ";sig="], rest: /([\w%+/=-]{32,})/ },
  { kind: "url-signature", leads: ["X-Amz-Signature=", "X-Goog-Signature="], rest: /([a-f\d]{64,})/ },
  {
    kind: "jwt",
    leads: ["eyJ"],
    // Always matches, so that a long run with no dots is passed once.
    rest: /[\w-]*(?:\.[\w-]+){0,2}/,
    weak: true,
    plausible: (secret) => /^[\w-]{12,}\.ey[\w-]{8,}\.[\w-]{16,}$/.test(secret),
  },
  { kind: "bearer-token", leads: ["Bearer ", "bearer "], rest: /([\w.~+/-]{32,}={0,2})/, plausible: hasDigit },
  { kind: "basic-auth", leads: ["Basic"], rest: / ([A-Za-z\d+/]{12,}={0,2})/, plausible: isLogin },
  // As Docker and npm keep a login.
  { kind: "basic-auth", leads: ['"auth"', "_auth"], rest: assigned(/[A-Za-z\d+/]{12,}={0,2}/), plausible: isLogin },
  {
    kind: "url-password",
    leads: ["://", ":\\/\\/"],
    // Passwords often hold an unescaped `@`, so the last one before the host ends it. `@sha256:` follows an image's tag.
    rest: /[^\s:/?#"'`<>[\]\\]{0,128}:([^\s/"'`<>{}[\]\\]{1,256})@(?!sha\d{3}:)(?=[\w[$%{</-])/,
    plausible: isPassword,
  },
  {
    kind: "url-password",
    leads: ["://"],
    // A generated one may hold a `/`, which otherwise starts the path.
    rest: /[\w.%-]{0,128}:(?!\d*\/)([A-Za-z\d+/=]{12,256})@(?!sha\d{3}:)(?=\w)/,
    plausible: isRandom,
  },
  // A token may stand alone in the place of the user's name.
  { kind: "url-password", leads: ["://"], rest: /([\w-]{20,256}):?@(?=\w)/, plausible: isRandom },
];

/** The last character of an escape (`\n`, `%3D`, a colour code) is no part of the word after it. */
function startsWord(text: string, index: number): boolean {
  if (!/[A-Za-z\d+]/.test(text[index - 1] ?? "")) return true;
  return /(?:\\[nrt]|%[\dA-F]{2}|\[[\d;]*[mK]|(?:^|\n)\+)$/.test(text.slice(Math.max(0, index - 16), index));
}

/** The length of what is left of a token that `cut`, `ps` or a narrow column has shortened, if that is still random. */
function shortenedLength(text: string, from: number): number {
  const [rest = ""] = /^(?:api\d\d-)?[A-Za-z\d]{10}[\w-]*/.exec(text.slice(from, from + 100)) ?? [];
  return /\d/.test(rest) && /[a-z]/.test(rest) && /[A-Z]/.test(rest) ? rest.length : 0;
}

const REST_OF_LINE = /[\w+/.-]{0,200}(?=[ \t]{0,8}\r?\n)/y;

/** A token that is too short to be told before its line ends: the parts that it has if the next lines complete it. */
function wrappedParts(text: string, index: number, lead: string, format: TokenFormat, pattern: RegExp): Secret[] {
  const begun = matchAt(REST_OF_LINE, text, index + lead.length)?.[0];
  if (begun === undefined) return [];
  const first = { start: index, end: index + lead.length + begun.length, kind: format.kind };
  const parts = [first, ...continuationsOf(text, first, 8)];
  const joined = parts.map(({ start, end }) => text.slice(start, end)).join("");
  const match = parts.length > 1 && matchAt(pattern, joined, lead.length);
  return match && !match[1] && (format.plausible?.(lead + match[0]) ?? true) ? parts : [];
}

function ruleOf(formats: TokenFormat[], lead: string): SecretRule {
  const patternsOf = lazy(() => formats.map(({ rest }) => new RegExp(rest.source, "dy")));
  const [{ kind, weak }] = formats as [TokenFormat];
  return {
    leads: [lead],
    find(text, index, _lead, found) {
      const from = index + lead.length;
      if (weak && !startsWord(text, index)) return undefined;
      const patterns = patternsOf();
      for (const [position, format] of formats.entries()) {
        const match = matchAt(patterns[position] as RegExp, text, from);
        const [start, end] = match?.indices?.[1] ?? [index, from + (match?.[0].length ?? 0)];
        if (match && (format.plausible?.(text.slice(start, end)) ?? true))
          found.push({ start, end, kind: format.kind });
        else found.push(...wrappedParts(text, index, lead, format, patterns[position] as RegExp));
        if (match) return end;
      }
      const length = !weak && /[_-]$/.test(lead) ? shortenedLength(text, from) : 0;
      if (length) found.push({ start: index, end: from + length, kind });
      return from + length;
    },
  };
}

/** One rule for each lead. */
export function tokenRules(): SecretRule[] {
  const byLead = new Map<string, TokenFormat[]>();
  for (const format of TOKEN_FORMATS) for (const lead of format.leads) byLead.getOrInsert(lead, []).push(format);
  return Array.from(byLead, ([lead, formats]) => ruleOf(formats, lead));
}

/** `host:8080` is how a server announces itself, so it is not taken for the start of `user:password`. */
const OPEN_LOGIN = /^[^\s:/]*:(?!\d{0,5}(?:\/|$))\S+$|^[\w-]+@?$/;
const OPEN_VALUE = /^([\\"' \t]*[=: \t][>\\"' \t]*)?[\w.~+/=:%-]*$/;

/** Rules that find where a token may have begun in a line that is still being written. */
export function unfinishedTokenRules(): SecretRule[] {
  return TOKEN_FORMATS.map(({ kind, leads, weak }) => ({
    leads,
    find(line, index, lead, found) {
      if (weak && !startsWord(line, index)) return undefined;
      const open = (lead.endsWith("/") && kind === "url-password" ? OPEN_LOGIN : OPEN_VALUE).exec(
        line.slice(index + lead.length),
      );
      if (!open) return undefined;
      // A setting's name is no secret, and may be a prompt.
      found.push({ start: index + (open[1] ? lead.length + open[1].length : 0), end: line.length, kind });
      return line.length;
    },
  }));
}
