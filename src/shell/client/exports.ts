// Carries exported variables from one shell to the next.

/** A line of `export -p` whose value is one quoted string in which nothing expands. */
const ASSIGNMENT = /^(?:declare -\w+|export) ([A-Za-z_]\w*)=("(?:[^"\\$`]|\\[\s\S])*"|\$'(?:[^'\\]|\\[\s\S])*')$/gm;

/** These describe one shell, or are Belay's to set. */
const OWN = /^(_|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|PROMPT_COMMAND|GPG_TTY|ZDOTDIR|__belay_\w+|BELAY_SHELL_ID)$/;

/**
 * A script that gives a new shell the variables in `saved`, and takes away those of `inherited` that are gone from it.
 * Commands can write to the file that `saved` came from, so only plain assignments are taken from it.
 */
export function restoreScript(saved: string, inherited: string[]): string {
  const values = new Map([...saved.matchAll(ASSIGNMENT)].map(([, name = "", value]) => [name, value]));
  if (!values.size) return "";
  const gone = inherited.filter((name) => /^[A-Za-z_]\w*$/.test(name) && !values.has(name) && !OWN.test(name));
  const kept = [...values].filter(([name]) => !OWN.test(name));
  return [...gone.map((name) => `unset ${name}`), ...kept.map(([name, value]) => `export ${name}=${value}`)].join("\n");
}
