import * as z from "zod";
import { DEFAULT_WAIT_SECONDS } from "../../runtime/settings.ts";
import { KEY_NAMES } from "../../shell/client/keys.ts";
import type { Params } from "../tool.ts";

export const ACTIONS = [
  "command",
  "status_check",
  "send_text",
  "send_specials",
  "send_ascii",
  "screen",
  "screenshot",
  "kill",
] as const;

export const fields = {
  command: z.string().optional().describe("Any script, run as given"),
  is_background: z.boolean().optional().describe("Run command in its own shell, for servers and watchers"),
  writes: z.array(z.string()).optional().describe("Paths outside the workspace that command changes; saved for undo"),
  unprotected: z.boolean().optional().describe("Run with no safety net (sudo, sandboxes); the user must approve"),
  status_check: z.boolean().optional().describe("Wait for more output"),
  send_text: z.string().optional().describe("Type into the running command, then Enter unless submit is false"),
  submit: z.boolean().optional(),
  send_specials: z.array(z.string()).optional().describe(KEY_NAMES),
  send_ascii: z.array(z.int().min(0).max(255)).optional().describe("Raw bytes"),
  screen: z.boolean().optional().describe("The terminal as text"),
  screenshot: z.boolean().optional(),
  kill: z.boolean().optional().describe("End the command and its children"),
  bg_command_id: z.string().optional().describe("Aim the action at this background command"),
  wait_for_seconds: z.number().optional().describe(`Longest wait, default ${DEFAULT_WAIT_SECONDS}; never kills`),
  wait_for: z.string().optional().describe("Regex: return once new output matches"),
  type: z.enum([...ACTIONS, "wait_for_turn"]).optional(),
  wait_for_turn: z.boolean().optional(),
};

export type BashParams = Params<typeof fields>;
