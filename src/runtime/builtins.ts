// Built-in modules that take milliseconds and a megabyte each to load, for code that is loaded often and seldom needs them.

export const nodeTty = (): typeof import("node:tty") => require("node:tty");
export const nodeUtil = (): typeof import("node:util") => require("node:util");
export const nodeZlib = (): typeof import("node:zlib") => require("node:zlib");
