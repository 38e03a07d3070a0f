// Decides whether the name of a setting, variable, header or flag announces a secret.
import { lazy } from "../runtime/resources.ts";

/**
 * What a value must look like to be hidden under a name:
 * - `any`: any literal, even a plain word (`DB_PASSWORD`);
 * - `mixed`: letters with digits or symbols, since the name has other meanings too (`token`);
 * - `generated`: random text (`key`).
 */
export type Threshold = "any" | "mixed" | "generated";

/** Every secret's name holds one of these. */
export const NAME_LEADS: string[] = `pass pwd psw _pw .pw -pw tpw dpw bpw npw psk senha phrase mnemonic
  secret token key auth cred salt pepper _pat _pin _cookie sonar.login encrypt honeycomb`.split(/\s+/);

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

/** Words before `pass` that make it a stage of some work, or a test's result. */
const OTHER_PASSES = oneOf(`first second third last next final each this single multi two render shadow depth compiler
  tests all did does should must will can num count total fastcgi uwsgi grpc low high band by com sur tres ask`);
const SECRET_KEYS = oneOf(`priv licen[cs]e app application auth account
  subscription shared preshared service role admin jwt hmac consumer deploy write client crypto cipher aes webhook unseal`);
const SECRET_TOKENS = oneOf(
  "api access auth bearer bot refresh secret private personal security oauth deploy admin github gitlab slack discord telegram npm vault",
);

/** Each is matched against the end of a name, in small letters and with `_` between its words. The first match decides. */
const ENDINGS: [Threshold | undefined, RegExp][] = (
  [
    [undefined, "(?:^|_)(?:old_?pwd|no_?passw(?:or)?d)"],
    [undefined, `(?:^|_)${OTHER_PASSES}_?pass|(?:ssh|git|sudo)_askpass`],
    [undefined, "(?:^|_)(?:pub|publishable|site|host|cache|foreign|idempotency|object|gpg|socket)_?key"],
    [undefined, "(?:^|_)(?:page|next|continuation|sync|cancel|cancellation|key)_?token"],
    ["mixed", "(?:^|_)test_pass"],
    // In Kubernetes and Helm these give the name of a Secret.
    ["generated", "(?:^|_)(?:existing(?:_[a-z]+){0,3}|pull|tls|ssl|cert|certificate|ca|from|external)_?secrets?"],
    [
      "any",
      "pass_?(?:word|wort|wd|wrd|phrase|code)|senha|psw[dr]?|secret|secret_?key_?base|masterauth|mnemonic|authtok|symm_?key",
    ],
    ["any", "pass|pwd|(?:_|root|bind|db|admin)pw|(?:^|_)psk|(?:seed|recovery|secret)_?phrase"],
    ["any", `(?:api|secret|access|private|encryption|signing|master)_?key|${SECRET_TOKENS}_?token`],
    [
      "mixed",
      `token|${SECRET_KEYS}_?key|(?:^|_)(?:auth|authorization|creds?|credentials?|salt|pepper)|auth_(?:ident|user_info)`,
    ],
    ["mixed", "(?:password|secret|api_?key|api_?token)s|(?:github|gh|gitlab|azure|devops|ado|docker|hub)_pat|_pin"],
    ["generated", "keys?|tokens|secret_id|erlang_cookie|^encrypt|honeycomb_team|sonar_login"],
  ] as const
).map(([threshold, ending]) => [threshold, new RegExp(`(?:${ending})$`)]);

/** Last words that only say which copy of a secret is meant, as in `DB_PASSWORD_PROD`. */
const VARIANT = new RegExp(
  `(?:_${oneOf(String.raw`v?\d+ prod production dev development test staging stage live local old new current previous
    primary secondary value plain plaintext raw b base hex confirm confirmation`)})+$`,
);
/** Last words that make it a fact about a secret, as in `PASSWORD_FILE`. */
const ABOUT = new RegExp(
  `_${oneOf(`files? path dir folder url uri endpoint host port ids? arn ref name names field label header prefix suffix param
    type kind string format length len size count limit min max ttl timeout expiry expires expiration lifetime within at time date
    algorithm alg method mode version policy pattern regex re regexp chars charset alphabet command cmd env var
    enabled required prompt message msg error text hint title user username email domain provider class
    fingerprint thumbprint sha checksum digest address alias store region location source issuer audience scopes?`)}$`,
);
/** Words that make it a switch, a message or an action, as in `show_password`. */
const NOT_A_VALUE = new RegExp(
  `(?:^|_)${oneOf(`is has use allow show hide ask forgot forgotten reset change enter invalid wrong incorrect missing
    empty weak label msg err error get toggle validate check requires? generate`)}_`,
);

export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
}

function thresholdOfEnding(name: string): Threshold | undefined {
  const last = name.slice(-32);
  return ENDINGS.find(([, ending]) => ending.test(last))?.[0];
}

function judged(name: string): Threshold | undefined {
  if (/public.?keys?$/i.test(name)) return undefined;
  const whole = wordsOf(name).join("_");
  const words = whole.replace(VARIANT, "");
  const threshold = thresholdOfEnding(words);
  if (threshold) return threshold === "any" && NOT_A_VALUE.test(words) ? "mixed" : threshold;
  if (ABOUT.test(words)) return undefined;
  // The owner may come last, as in `API_KEY_OPENAI` or `PASSWORD_ADMIN`.
  const first = words.replace(/_[a-z]+$/, "");
  const inner = first === words || /auth$|pass$/.test(first) ? undefined : thresholdOfEnding(first);
  return inner === "any" ? "mixed" : inner === "mixed" ? "generated" : undefined;
}

/** Source code repeats a few names many times, so the answers are kept. */
const answers = lazy(() => new Map<string, Threshold | undefined>());
const MOST_ANSWERS = 4096;

/** Nothing if the name announces no secret. Case and separators do not matter. */
export function thresholdOf(name: string): Threshold | undefined {
  const known = answers();
  if (known.has(name)) return known.get(name);
  if (known.size >= MOST_ANSWERS) known.clear();
  const threshold = judged(name);
  // A name that was sliced from a large text would keep all of that in memory, so the key is a copy.
  known.set([...name].join(""), threshold);
  return threshold;
}
