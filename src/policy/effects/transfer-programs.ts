// What archivers, compressors and the programs that download or synchronize change.
import { basename } from "node:path";
import {
  changeSize,
  each,
  modify,
  OTHER_FILES,
  overwrite,
  type PathChange,
  type ProgramRule,
  type ProgramTable,
  populate,
  remove,
  replace,
  rewrite,
  under,
  unpackInto,
  within,
} from "./changes.ts";
import { ANYTHING, UNKNOWN } from "./expand.ts";
import { contentOfCopy, contentsIn, transfers } from "./file-programs.ts";

const rsync: ProgramRule = {
  valued:
    "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from -T --temp-dir --backup-dir --suffix --link-dest --compare-dest --copy-dest --chmod --chown --port --bwlimit --timeout --rsync-path --max-size --min-size --partial-dir -B -M --password-file --info --out-format",
  outputs: "--log-file --write-batch",
  harmless: "-n --dry-run --list-only",
  opaque: "-b --backup -T --temp-dir -K --keep-dirlinks --partial-dir --files-from",
  changes(parsed, scope) {
    const isRemote = (path: string): boolean => /^[^/]*:/.test(path);
    const [sources, folder = ""] = [parsed.operands.slice(0, -1), parsed.operands.at(-1)];
    const taken = parsed.has("--remove-source-files") ? sources.filter((source) => !isRemote(source)) : [];
    const removals = taken.map((source) =>
      scope.isFolder(source) && contentOfCopy(source, scope) === "tree"
        ? remove(`${source}/${ANYTHING}`)
        : remove(source),
    );
    if (sources.length === 0 || isRemote(folder)) return removals;
    const deletes = parsed.has(
      "--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded",
    );
    const written = sources.flatMap((source): PathChange[] => {
      if (!scope.isFolder(folder))
        return [
          replace(
            folder.replace(/(.)\/+$/, "$1"),
            contentOfCopy(source, scope) === "file" && !folder.endsWith("/") ? "file" : "tree",
          ),
        ];
      // An empty variable before a slash would make the source the root, and `--delete` would empty the destination.
      if (source.includes(UNKNOWN)) return [replace(`${folder}/${UNKNOWN}`)];
      const spills = /(\/|(^|[/:])\.\.?|:)$/.test(source);
      if (spills && deletes) return [{ ...replace(`${folder}/${ANYTHING}`, "tree") }];
      if (parsed.has("-R --relative --files-from") || (spills && isRemote(source)))
        return [populate(folder, scope, "overwrite")];
      const paths = spills
        ? contentsIn(source, folder, scope)
        : [`${folder}/${basename(source.replace(/^[^/]*:/, ""))}`];
      return paths.map((path) =>
        scope.isFolder(path) && contentOfCopy(path, scope) === "tree"
          ? replace(`${path}/${ANYTHING}`, "tree")
          : replace(path, "tree"),
      );
    });
    return [...written, ...removals];
  },
};

const TAR_VALUED =
  "-f --file -C --directory -T --files-from -X --exclude-from --exclude -I --use-compress-program -b -g --transform --strip-components --owner --group --mode --mtime";

const tar: ProgramRule = {
  valued: TAR_VALUED,
  opaque:
    "-P --absolute-names -I --use-compress-program --to-command --checkpoint-action -g --listed-incremental -F --index-file",
  // The first argument may be options without a dash, whose values follow in the same order.
  normalize([first = "", ...rest]) {
    if (first.startsWith("-")) return [first, ...rest];
    return [
      ...[...first].flatMap((letter) => [`-${letter}`, ...("fCTXIbg".includes(letter) ? rest.splice(0, 1) : [])]),
      ...rest,
    ];
  },
  changes(parsed, scope) {
    const folder = parsed.values("-C --directory").reduce(under, ".");
    if (parsed.has("-x --extract --get")) return parsed.has("-O --to-stdout") ? [] : [unpackInto(folder, scope)];
    const archive = parsed.values("-f --file").filter((path) => path !== "-");
    const removals = parsed.has("--remove-files") ? parsed.operands.map((path) => remove(under(folder, path))) : [];
    if (parsed.has("-c --create")) return [...archive.map(overwrite), ...removals];
    return parsed.has("-r -u -A --append --update --concatenate --delete") ? [...archive.map(modify), ...removals] : [];
  },
};

/** gzip and its like replace each file with one that has, or lacks, the suffix. */
function compressor(suffix: string, unpacks: boolean, keeps = false): ProgramRule {
  return {
    valued: "-S --suffix -T --threads",
    outputs: keeps ? "-o" : undefined,
    harmless: "-c --stdout --to-stdout -l --list -t --test",
    opaque: "-S --suffix -N --name --output-dir-flat",
    changes: (parsed, scope) =>
      parsed.operands.flatMap((path): PathChange[] => {
        if (path === "-") return [];
        if (scope.isFolder(path)) return parsed.has("-r --recursive") ? [replace(`${path}/${ANYTHING}`, "tree")] : [];
        const unpacking = unpacks || parsed.has("-d --decompress --uncompress");
        // Given `name`, gunzip also looks for `name.gz`.
        const source = unpacking && !/\.t?(gz|bz2?|xz|zst|lzma|z)$/i.test(path) ? path + suffix : path;
        const result = unpacking ? source.replace(/\.(t?)\w+$/, (_, tar) => (tar ? ".tar" : "")) : path + suffix;
        const made: PathChange =
          keeps || parsed.has("-f --force") ? replace(result) : { path: result, action: "create", leaves: "file" };
        const removes = keeps ? parsed.has("--rm") : !parsed.has("-k --keep");
        return [...(parsed.has("-o") ? [] : [made]), ...(removes ? [remove(source)] : [])];
      }),
  };
}

/** The last part of a URL's path, under which a download is saved. */
const downloadName = (url: string): string =>
  /[\0{[]/.test(url) ? UNKNOWN : basename(url.replace(/^\w+:\/\/[^/]*|[?#].*/g, "")) || "index.html";

const curl: ProgramRule = {
  valued:
    "-o --output --output-dir -H --header -d --data --data-raw --data-binary --data-urlencode --json -X --request -u --user -A --user-agent -e --referer -F --form -T --upload-file -b --cookie -m --max-time --connect-timeout --retry -w --write-out -x --proxy -r -C -E -K --config --cacert --proto -z -Y -y -U",
  outputs: "-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save --libcurl",
  opaque: "-K --config -J --remote-header-name --hsts --alt-svc",
  changes(parsed) {
    const named = parsed.values("-o --output").filter((path) => path !== "-");
    const remote = parsed.has("-O --remote-name --remote-name-all") ? parsed.operands.map(downloadName) : [];
    const folder = parsed.value("--output-dir");
    return [...named, ...remote].map((path) => overwrite(folder ? `${folder}/${path}` : path.replace(/#\d/, UNKNOWN)));
  },
};

const wget: ProgramRule = {
  valued: "-P --directory-prefix -t --tries -T --timeout -U --user-agent --header -i -e -w",
  outputs: "-O --output-document -o --output-file -a --append-output --save-cookies",
  opaque: "-e --execute -b --background --content-disposition --trust-server-names",
  changes(parsed, scope) {
    if (parsed.has("-O --output-document --spider")) return [];
    const folder = parsed.value("-P --directory-prefix") ?? ".";
    // Without these options wget picks a new name rather than touch a file that exists.
    const action = parsed.has("-N --timestamping -c --continue") ? "overwrite" : "create";
    if (parsed.has("-r --recursive -m --mirror -p -x -i"))
      return [{ ...within(folder, "overwrite"), onlyIfSmall: true }];
    return parsed.operands.map((url) => {
      const path = `${folder}/${downloadName(url)}`;
      return action === "create" && (scope.exists(path) || url.includes("?"))
        ? OTHER_FILES
        : { ...overwrite(path), action };
    });
  },
};

export const TRANSFER_PROGRAMS: ProgramTable = {
  rsync,
  curl,
  wget,
  scp: {
    valued: "-i -P -o -F -J -l -c -S",
    opaque: "-S",
    changes: (parsed, scope) =>
      transfers(
        {
          ...parsed,
          has: () => false,
          operands: parsed.operands.map((path, at, all) =>
            at < all.length - 1 ? path.replace(/^[^/]*:/, "").replace(/[*?]/, UNKNOWN) : path,
          ),
        },
        scope,
      )
        .filter(([, path]) => !/^[^/]*:/.test(path))
        .map(([, path]) => ({ ...changeSize(path), leaves: "tree" })),
  },
  ...each("tar bsdtar", tar),
  unzip: {
    valued: "-d -P",
    harmless: "-l -t -p -c -v -z -Z",
    opaque: "-:",
    changes: (parsed, scope) => [unpackInto(parsed.value("-d") ?? ".", scope)],
  },
  zip: {
    valued: "-P -b -n -t",
    opaque: "-b -O --out -s",
    changes: ({ operands: [archive = "-", ...files], has }, _, args) => [
      ...(archive === "-" ? [] : [rewrite(basename(archive).includes(".") ? archive : `${archive}.zip`)]),
      // The words after `-x` or `-i` are patterns.
      ...(has("-m --move")
        ? files.filter((file) => !args.slice(0, args.indexOf(file)).some((arg) => /^-[xi]$/.test(arg))).map(remove)
        : []),
    ],
  },
  ...each("gzip pigz", compressor(".gz", false)),
  gunzip: compressor(".gz", true),
  bzip2: compressor(".bz2", false),
  bunzip2: compressor(".bz2", true),
  xz: compressor(".xz", false),
  unxz: compressor(".xz", true),
  zstd: compressor(".zst", false, true),
  unzstd: compressor(".zst", true, true),
};
