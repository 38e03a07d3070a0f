// What a thread may do, as plain data.

export const MODE_NAMES = ["wcgw", "architect", "code_writer"] as const;
export type ModeName = (typeof MODE_NAMES)[number];

/** The lists bind in `code_writer` only. An absent list allows all. */
export interface Mode {
  name: ModeName;
  globs?: string[];
  commands?: string[];
}

export const UNRESTRICTED: Mode = { name: "wcgw" };
