// The real clients, and how each is run once, without a person, against a model on loopback.
import { dirname, join } from "node:path";
import { installed } from "../../bench/packages.ts";
import { scriptedModel } from "./model.ts";

const PACKAGES = [
  "@openai/codex@0.177.3",
  "@google/gemini-cli@0.72.0",
  "opencode-ai@1.19.5",
  "@github/copilot@1.0.102",
];

/** Downloads the clients at the first call, which therefore needs the network. */
export const clientPackages = () => installed(...PACKAGES);

const KEY = "made-up-key";
const PROMPT = "Follow the script.";
const bin = (name) => join(clientPackages(), ".bin", name);

/** `argv` starts the program, `run` adds what one headless turn needs, and `approve` lets it call Belay's tools. */
export const CLIENTS = {
  codex: {
    argv: () => [bin("codex")],
    approve: ["-c", 'mcp_servers.belay.default_tools_approval_mode="approve"'],
    run: (url) => ({
      args: [
        ...["exec", PROMPT, "--skip-git-repo-check", "-c", 'model="scripted"', "-c", 'model_provider="scripted"', "-c"],
        `model_providers.scripted={ name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY" }`,
      ],
      env: { SCRIPTED_KEY: KEY },
    }),
  },
  gemini: {
    argv: () => [bin("gemini")],
    approve: ["--skip-trust", "--yolo"],
    prepare(box) {
      box.put("../home/.gemini/settings.json", '{ "security": { "auth": { "selectedType": "gemini-api-key" } } }\n');
    },
    run: (url) => ({
      args: ["-p", PROMPT, "-m", "gemini-2.5-pro"],
      env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url },
    }),
  },
  opencode: {
    // The package's install script, which is not run, only links this file.
    argv: () => [join(clientPackages(), `opencode-linux-${process.arch}/bin/opencode`)],
    approve: [],
    run: (url) => ({
      args: ["run", PROMPT, "-m", "scripted/m"],
      env: {
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          provider: {
            scripted: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: { m: {} },
            },
          },
        }),
      },
    }),
  },
  copilot: {
    argv: () => [bin("copilot")],
    approve: ["--allow-tool", "belay"],
    run: (url) => ({
      args: ["-p", PROMPT],
      env: {
        COPILOT_OFFLINE: "true",
        COPILOT_MODEL: "scripted",
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: KEY,
      },
    }),
  },
};

export async function runClient(box, name, args, env = {}) {
  const child = Bun.spawn([...CLIENTS[name].argv(), ...args], {
    cwd: box.ws,
    env: { ...box.env, PATH: `${dirname(Bun.which("node"))}:${box.env.PATH}`, ...env },
    stderr: "pipe",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { output: stdout + stderr, code };
}

/** One turn of a client, in which the model follows `script` to its end. `flags` replace the client's `approve`. */
export async function drive(box, name, script, { flags = CLIENTS[name].approve, env } = {}) {
  const model = scriptedModel(script);
  const turn = CLIENTS[name].run(model.url);
  const { output } = await runClient(box, name, [...turn.args, ...flags], { ...turn.env, ...env });
  await model.stop();
  const error = await Promise.race([model.ended, new Error(`${name} ended before the script did:\n${output}`)]);
  if (error) throw error;
}
