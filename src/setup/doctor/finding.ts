/** A `problem` keeps Belay from working somewhere; after a `warning` it works, but worse than it could. */
export type Finding = { status: "ok"; text: string } | { status: "warning" | "problem"; text: string; cure: string };

export const fine = (text: string): Finding => ({ status: "ok", text });
export const warning = (text: string, cure: string): Finding => ({ status: "warning", text, cure });
export const problem = (text: string, cure: string): Finding => ({ status: "problem", text, cure });
