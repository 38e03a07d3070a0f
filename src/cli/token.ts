import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { newToken } from "../http/tokens.ts";
import { codeOf, Refusal } from "../runtime/refusal.ts";
import { privateDir } from "../store/folders.ts";
import { absolutePath } from "./flags/flag.ts";

function save(path: string, token: string): void {
  privateDir(dirname(path));
  try {
    writeFileSync(path, `${token}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    throw codeOf(error) === "EEXIST" ? new Refusal(`${path} exists. Remove it first to replace its token.`) : error;
  }
}

export function define(program: Command): void {
  program
    .command("token")
    .description("make a bearer token for HTTP")
    .argument("[file]", "save it in this new file, which only you can read, instead of printing it", absolutePath)
    .action((file?: string) => {
      if (!file) return console.log(newToken());
      save(file, newToken());
      console.log(`Saved a new token in ${file}. Give that path to belay serve --http --token-file.`);
    });
}
