import { BINARY_TARGETS } from "./binary-targets.ts";
import { CALL_TARGETS } from "./call-targets.ts";
import { FILE_TARGETS } from "./file-targets.ts";

export const TARGETS = { ...CALL_TARGETS, ...FILE_TARGETS, ...BINARY_TARGETS };
