// Made-up secrets in the providers' formats. Each is put together here, so that no scanner takes this file for a leak.
import { generateKeyPairSync } from "node:crypto";
import { createRedactor } from "../../src/secrets/redact.ts";

const ALPHANUMERIC = "Zq7Lm2Xv9Rt4Bn6Kd1Ws8Hy3Cf5Jp0GaUeToi";
const run = (length, alphabet = ALPHANUMERIC) => alphabet.repeat(8).slice(0, length);
const hex = (length) => run(length, "3f9a1c7e5b0d8264c");
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

export const githubToken = `ghp_${run(36)}`;

/** The kind, the secret, and the text that has to come before and after it. */
export const SAMPLES = [
  ["github-token", githubToken],
  ["github-token", `ghs_${run(36)}`],
  ["github-token", `github_pat_${run(22)}_${run(59)}`],
  ["gitlab-token", `glpat-${run(20)}`],
  ["belay-token", `belay_at_${hex(64)}`],
  ["anthropic-key", `sk-ant-api03-${run(40)}-${run(52)}AA`],
  ["openrouter-key", `sk-or-v1-${hex(64)}`],
  ["openai-key", `sk-proj-${run(40)}_${run(80)}`],
  ["openai-key", `sk-${run(48)}`],
  ["groq-key", `gsk_${run(52)}`],
  ["xai-key", `xai-${run(80)}`],
  ["huggingface-token", `hf_${run(34)}`],
  ["aws-access-key", `AKIA${run(16, "Q7XK2MZ4BW")}`],
  ["aws-secret-key", `${run(20)}/${run(19)}`, "aws_secret_access_key = "],
  ["aws-secret-key", run(40), '"SecretAccessKey": "', '"'],
  ["aws-session-token", `${run(200)}==`, "AWS_SESSION_TOKEN="],
  ["google-api-key", `AIza${run(35)}`],
  ["google-oauth-secret", `GOCSPX-${run(28)}`],
  ["google-oauth-token", `ya29.${run(120)}`],
  ["azure-key", `${run(86)}==`, "AccountName=a;AccountKey=", ";"],
  ["digitalocean-token", `dop_v1_${hex(64)}`],
  ["slack-token", `xoxb-${run(12, "192837")}-${run(13, "564738")}-${run(24)}`],
  ["slack-webhook", `T0A1B2C3D/B4E5F6G7H/${run(24)}`, "https://hooks.slack.com/services/"],
  ["discord-webhook", run(68), `https://discord.com/api/webhooks/${run(18, "192837")}/`],
  ["stripe-key", `sk_live_${run(24)}`],
  ["sendgrid-key", `SG.${run(22)}.${run(43)}`],
  ["shopify-token", `shpat_${hex(32)}`],
  ["npm-token", `npm_${run(36)}`],
  ["npm-token", `${hex(8)}-${hex(27)}`, "//registry.example.com/:_authToken="],
  ["pypi-token", `pypi-Ag${run(90)}`],
  ["rubygems-key", `rubygems_${hex(48)}`],
  ["docker-token", `dckr_pat_${run(27)}`],
  ["vault-token", `hvs.${run(90)}`],
  ["linear-key", `lin_api_${run(40)}`],
  ["supabase-key", `sbp_${hex(40)}`],
  ["tailscale-key", `tskey-auth-${run(12)}-${run(32)}`],
  ["age-key", `AGE-SECRET-KEY-1${run(58, "Q7XK2MZ4W9")}`],
  ["perplexity-key", `pplx-${run(48)}`],
  ["databricks-token", `dapi${hex(32)}`],
  ["atlassian-token", `ATATT3${run(177)}=${run(8)}`],
  ["notion-token", `ntn_${run(11, "192837")}${run(35)}`],
  ["postman-key", `PMAK-${hex(24)}-${hex(34)}`],
  ["sentry-token", `sntryu_${hex(64)}`],
  ["grafana-token", `glsa_${run(32)}_${hex(8)}`],
  ["heroku-key", `HRKU-AA${run(58)}`],
  ["planetscale-token", `pscale_tkn_${run(43)}`],
  ["pulumi-token", `pul-${hex(40)}`],
  ["terraform-token", run(67), `${run(14)}.atlasv1.`],
  ["onepassword-token", `ops_eyJ${run(280)}`],
  ["doppler-token", `dp.st.dev.${run(43)}`],
  ["dynatrace-token", `dt0c01.${run(24)}.${run(64)}`],
  ["fly-token", `fo1_${run(43)}`],
  ["artifactory-token", `AKCp${run(69)}`],
  ["brevo-key", `xkeysib-${hex(64)}-${run(16)}`],
  ["square-token", `sq0atp-${run(22)}`],
  ["openshift-token", `sha256~${run(43)}`],
  ["teams-webhook", `${hex(32)}/${hex(36)}`, "https://a.webhook.office.com/webhookb2/b/IncomingWebhook/"],
  ["telegram-token", run(35), "https://api.telegram.org/bot123456789:", "/getMe"],
  ["azure-signature", `${run(43)}%3D`, "https://a.blob.example.test/c?sv=2022&sig=", "&sp=r"],
  ["url-signature", hex(64), "https://a.example.test/b?X-Amz-Signature="],
  ["url-password", hex(40), "https://", "@example.com/a.git"],
  ["basic-auth", btoa("app:hunter2hunter2"), "Authorization: Basic "],
  ["basic-auth", btoa("app:hunter2hunter2"), '"auth": "', '"'],
  ["secret", run(32), "MISTRAL_API_KEY="],
  ["secret", hex(32), 'TWILIO_AUTH_TOKEN: "', '"'],
  ["secret", hex(40), "https://example.com/a?access_token=", "&b=c"],
  ["github-token", githubToken, "GH_TOKEN="],
  ["atlassian-token", `ATATT3${run(177)}=${run(8)}`, "JIRA_TOKEN="],
  ["password", "hunter2", "jdbc:postgresql://db/app?user=app&password=", "&ssl=true"],
  ["url-password", `${run(9)}/${run(9)}+a=`, "amqp://app:", "@localhost"],
  ["jwt", `${base64url({ alg: "HS256" })}.${base64url({ sub: "someone" })}.${run(43)}`],
  ["bearer-token", hex(40), "Authorization: Bearer "],
  ["github-token", githubToken, "Authorization: Bearer "],
  ["url-password", "hunter2", "postgres://app:", "@db.example.com:5432/app"],
  ["url-password", "p@ss:w0rd!#", "redis://:", "@localhost"],
  ["github-token", githubToken, "https://", "@example.com/a.git"],
].map(([kind, secret, before = "", after = ""]) => ({ kind, secret, before, after }));

export function privateKey(type = "rsa", encoding = "pkcs8", more = {}) {
  const { privateKey } = generateKeyPairSync(type, { modulusLength: 2048, namedCurve: "P-256" });
  return privateKey.export({ type: encoding, format: "pem", ...more });
}

/** The lines of a key that hold its material. */
export const materialOf = (key) => key.split("\n").filter((line) => /^[\w+/=]{8,}$/.test(line));

/** What is shown of output that arrives as `chunks`, one for each poll. */
export function streamed(chunks, { redact, unfinishedTail } = createRedactor()) {
  let [before, held, shown] = ["", "", ""];
  for (const [index, chunk] of chunks.entries()) {
    const text = held + chunk;
    const ready = text.slice(0, text.length - (index < chunks.length - 1 ? unfinishedTail(text, before) : 0));
    shown += redact(ready, before);
    held = text.slice(ready.length);
    before += ready;
  }
  return shown;
}
