// The servers that are measured: how each is started, and which of its calls do what.
import { join } from "node:path";
import { connect } from "../test/support/chat.ts";
import { installed } from "./packages.ts";
import { belayWays, commanderWays, filesystemWays, wcgwWays } from "./ways.ts";

const COMMANDER = ["@wonderwhy-er/desktop-commander", "0.2.52"];
const FILESYSTEM = ["@modelcontextprotocol/server-filesystem", "2026.8.31"];

function nodePackage([name, version], ...nodeFlags) {
  const main = join(installed(`${name}@${version}`), name, "dist/index.js");
  return { version, argv: [Bun.which("node"), ...nodeFlags, main] };
}

export const filesystemPackage = () => nodePackage(FILESYSTEM);
export const commanderPackage = () => nodePackage(COMMANDER, "--require", join(import.meta.dir, "offline.cjs"));

const launch = (box, argv, env) => connect({ argv, cwd: box.ws, env: { ...box.env, ...env }, stderr: "ignore" });

export const filesystemServer = (box) => launch(box, [...filesystemPackage().argv, box.dir]);

/** Left to itself it sends telemetry, fetches feature flags, opens a welcome page and downloads a browser. */
export function commanderServer(box) {
  const folder = `${box.home}/.claude-server-commander`;
  const config = { telemetryEnabled: false, welcomeOnboardingEligible: false, allowedDirectories: [] };
  box.put(`${folder}/config.json`, JSON.stringify(config));
  // It downloads no browser if it finds a file where it would put one.
  const mac = "chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";
  for (const browser of ["chrome-linux64/chrome", mac]) box.put(`${folder}/puppeteer-cache/chrome/none/${browser}`, "");
  return launch(box, [...commanderPackage().argv, "--no-onboarding"], {
    DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1",
    DC_FLAG_URL: "data:application/json,{}",
  });
}

const given = [];

/** Adds a server with wcgw's tools, which `command` starts over stdio. */
export function addPeer(name, command) {
  const start = (box) => launch(box, ["/bin/sh", "-c", `exec ${command}`]);
  given.push({ name, start, ways: wcgwWays, hasShell: true });
}

/** Belay, then its peers. Each is installed by now, so that no start is timed with its installation. */
export function servers() {
  commanderPackage();
  filesystemPackage();
  return [
    { name: "Belay", start: (box) => box.serve(), ways: belayWays, hasShell: true },
    { name: "Desktop Commander", start: commanderServer, ways: commanderWays, hasShell: true },
    { name: "server-filesystem", start: filesystemServer, ways: filesystemWays, hasShell: false },
    ...given,
  ];
}

/** For the report, by the name that a peer has in a table. */
export const VERSIONS = { "Desktop Commander": COMMANDER[1], "server-filesystem": FILESYSTEM[1] };

/** Starts a server as a client does, and gives the connection and the server's ways of working. */
export async function open({ start, ways }, box) {
  const chat = await start(box);
  chat.tools = (await chat.client.listTools()).tools;
  return { chat, ways: ways(chat, box) };
}
