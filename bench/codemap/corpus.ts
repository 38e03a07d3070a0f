// A made-up repository of any size: 25 files to a folder, whose functions of about 400 bytes call those of other files.
const NOUNS = "order invoice session token route cache ledger report stream socket config user".split(" ");
const VERBS = "load parse merge check render send settle index".split(" ");

/** Defined in one file and called in three. */
export const RARE_NAME = "reconcile_quarter";

const nameOf = (file, index) =>
  `${VERBS[(file + index) % VERBS.length]}_${NOUNS[file % NOUNS.length]}_${file}_${index}`;

const TEMPLATES = {
  ts: (name, first, second) => `
/** Collects the entries that pass the limit, and hands the total on. */
export function ${name}(entries: Entry[], limit: number): number {
  let total = 0;
  for (const entry of entries) {
    if (entry.amount > limit) total += ${first}(entry.children, limit - 1);
    else console.warn("entry below the limit", entry.id);
  }
  return ${second}(entries.slice(1), total);
}
`,
  py: (name, first, second) => `
def ${name}(entries: list[Entry], limit: int) -> int:
    """Collects the entries that pass the limit, and hands the total on."""
    total = 0
    for entry in entries:
        if entry.amount > limit:
            total += ${first}(entry.children, limit - 1)
        else:
            log.warning("entry below the limit", entry.id)
    return ${second}(entries[1:], total)
`,
};

export function writeCorpus(box, count, extension, functions) {
  const template = TEMPLATES[extension];
  let state = 1;
  // Squaring makes some files far more popular than others.
  const someName = () => {
    state = (state * 48271) % 0x7fffffff;
    return nameOf(Math.floor(count * (state / 0x7fffffff) ** 2), state % functions);
  };
  for (let file = 0; file < count; file++) {
    const parts = Array.from({ length: functions }, (_, index) =>
      template(nameOf(file, index), someName(), someName()),
    );
    if (file === count >> 1) parts.push(template(RARE_NAME, someName(), someName()));
    if ([7, count >> 2, count - 7].includes(file)) parts.push(template(`close_${file}`, RARE_NAME, someName()));
    const folder = `pkg${Math.floor(file / 500)}/mod${Math.floor(file / 25) % 20}`;
    box.put(`${folder}/${NOUNS[file % NOUNS.length]}${file}.${extension}`, parts.join(""));
  }
  box.put(".gitignore", "node_modules/\ndist/\n*.log\n");
  // Git compares the content of files that are as new as its index, which would flatter us.
  box.sh("git init -q && sleep 1 && git -c core.looseCompression=0 add -A && git -c gc.auto=0 commit -qm files");
}
