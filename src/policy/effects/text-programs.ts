import {
  changeSize,
  each,
  modify,
  OTHER_FILES,
  overwrite,
  type PathChange,
  type ProgramRule,
  type ProgramTable,
  replace,
  rewrite,
  under,
  within,
} from "./changes.ts";

/** A sed script made only of commands that print, delete, substitute or add text, so not `w`, `e` or `s///w`. */
function onlyEditsText(script: string): boolean {
  const address = String.raw`(?:[\d$,~+! ]|/(?:[^/\\]|\\.)*/I?|\\\|[^|]*\||\\#[^#]*#)*`;
  const substitute = String.raw`[sy]([^\\\n\w ])(?:(?:(?!\1)[^\\]|\\.)*\1){2}[gpiImM\d]*`;
  const command = new RegExp(
    String.raw`[\s;]*${address}(?:${substitute}|[aic](?:[^\n\\]|\\.)*|[:btT]\w*|[{}dDpPnNgGhHxqQl=])[\s;]*`,
    "gsy",
  );
  return script.length < 10_000 && script.replace(command, "") === "";
}

/** The files that `-i` edits, and their backups. */
function editedInPlace(files: string[], suffix: string | undefined, follows: boolean): PathChange[] {
  if (suffix && /[*/]/.test(suffix)) return [...files.map((file) => rewrite(file, follows)), OTHER_FILES];
  return files.flatMap((file) => [rewrite(file, follows), ...(suffix ? [replace(file + suffix)] : [])]);
}

const sed: ProgramRule = {
  valued: "-e --expression -f --file -l --line-length",
  attached: "-i -I",
  opaque: "-f --file",
  changes(parsed, _, args) {
    const operands = [...parsed.operands];
    // BSD's sed takes the suffix as an argument of its own, as in `-i ''` or `-i .bak`.
    const next = args[args.findIndex((arg) => /^-[a-zA-Z]*[iI]$/.test(arg)) + 1];
    const separate =
      parsed.value("-i -I") === "" && next === operands[0] && /^(\.\w+)?$/.test(next ?? "-")
        ? operands.shift()
        : undefined;
    const scripts = parsed.has("-e --expression -f --file") ? parsed.values("-e --expression") : operands.splice(0, 1);
    const suffix = separate ?? parsed.value("-i -I --in-place");
    const edits = parsed.has("-i -I --in-place")
      ? editedInPlace(operands, suffix, parsed.has("--follow-symlinks"))
      : [];
    return scripts.every(onlyEditsText) ? edits : [...edits, OTHER_FILES];
  },
};

const perl: ProgramRule = {
  valued: "-e -E -I",
  attached: "-i -M -m -F -x -C",
  opaque: "-M -m -x",
  stopsAtOperand: true,
  changes(parsed) {
    const scripts = parsed.values("-e -E");
    const edits = parsed.has("-i")
      ? editedInPlace(parsed.operands.slice(scripts.length ? 0 : 1), parsed.value("-i"), false)
      : [];
    // Substitutions cannot run code unless they have the `e` flag or embed a block.
    const substitutions = /^(?:\s*s([/|#,!])(?:(?:(?!\1)[^\\]|\\.)*\1){2}[gimsx]*\s*(?:;|$))+$/s;
    const plain =
      scripts.length && scripts.every((script) => substitutions.test(script) && !/[@?]\{|\$\{(?!\w+\})/.test(script));
    return plain ? edits : [...edits, OTHER_FILES];
  },
};

const awk: ProgramRule = {
  valued: "-F -v -f -i -e --include --file",
  opaque: "-f --file -e -i --include -l -o -p -d",
  stopsAtOperand: true,
  changes(parsed) {
    const [script = "", ...files] = parsed.operands;
    if (parsed.value("-i --include") === "inplace")
      return editedInPlace(
        files.filter((file) => !/^\w+=/.test(file)),
        undefined,
        false,
      );
    const printing = /\bprint.*/s.exec(script.replaceAll("||", ""))?.[0] ?? "";
    return /system|getline|[@\0]/.test(script) || /[>|]/.test(printing) ? [OTHER_FILES] : [];
  },
};

/** Editors keep a swap or backup file beside each file that they open. */
const editor: ProgramRule = {
  valued: "-c --cmd -u -i -S -T -t",
  opaque: "-S -t",
  changes({ operands, values }, scope) {
    const commands = [...values("-c --cmd"), ...operands.filter((operand) => operand.startsWith("+"))];
    const files = operands.filter((operand) => !/^(\+|-$)/.test(operand));
    // An editor that stays open can be told to do anything.
    const quits = /^[+:]*(w?qa?|x)!?$/.test(commands.at(-1) ?? "");
    const onlyEdits =
      quits && commands.every((command) => /^[+:]*([\d%$,]*(s\/[^|\n]*|d)?|(w|q|wq|x|wqa|qa)!?)$/.test(command));
    return [
      ...files.map((file) => (scope.isFolder(file) ? OTHER_FILES : rewrite(file))),
      ...(onlyEdits && files.length ? [] : [OTHER_FILES]),
    ];
  },
};

export const TEXT_PROGRAMS: ProgramTable = {
  ...each("vi vim nvim ex nano", editor),
  ed: { valued: "-p", changes: ({ operands }) => [...operands.map(modify), OTHER_FILES] },
  sed,
  perl,
  ...each("awk gawk mawk", awk),
  sort: {
    valued: "-k --key -t --field-separator -S -T -o --output",
    opaque: "--compress-program",
    changes: (parsed) => parsed.values("-o --output").map(changeSize),
  },
  uniq: { valued: "-f -s -w", changes: ({ operands }) => operands.slice(1).map(overwrite) },
  ...each("shuf iconv base64 tree", { outputs: "-o --output", opaque: "-R" }),
  rg: { opaque: "--pre --hostname-bin", trustsArguments: true },
  file: { opaque: "-C --compile" },
  yq: {
    changes: (parsed) =>
      parsed.has("-i --inplace --in-place") ? parsed.operands.slice(-1).map((path) => rewrite(path)) : [],
    opaque: "-s --split-exp",
  },
  patch: {
    valued: "-p --strip -i --input -d --directory -F -B -z -D -V -r --reject-file -o --output",
    harmless: "--dry-run -C --check",
    opaque: "-B -z -Y -V",
    changes(parsed) {
      const [folder, file] = [parsed.value("-d --directory"), parsed.value("-o --output") ?? parsed.operands[0]];
      const rejects = parsed
        .values("-r --reject-file")
        .filter((path) => path !== "-")
        .map((path) => replace(under(folder, path)));
      if (file === undefined) return [{ ...within(folder ?? ".", "modify"), onlyIfSmall: true }, ...rejects];
      return [...["", ".orig", ".rej"].map((suffix) => rewrite(under(folder, file) + suffix, false)), ...rejects];
    },
  },
};
