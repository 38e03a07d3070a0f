import type { Tool } from "./tool.ts";

export const wcgwEditors: Tool[] = [];
