import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { scriptObjection } from "../../src/policy/command-check.ts";
import { literal } from "../../src/policy/script/literal.ts";
import { makeBox } from "../support/box.ts";
import { seeded, testWith } from "../support/checks.ts";
import { permissionsIn } from "../support/permissions.ts";
import { LIST, WAYS } from "./ways.ts";

function checker(mode, box = makeBox()) {
  box.sh("mkdir -p src d ../tmp");
  return (script) => scriptObjection(script, box.ws, permissionsIn(box, mode));
}

const writer = (commands, globs = ["src/**"]) => ({ name: "code_writer", globs, commands });

async function objections(check, scripts) {
  const all = await Promise.all(scripts.map(async (script) => [script, await check(script)]));
  return Object.fromEntries(all.filter(([, objection]) => objection));
}

const passing = async (check, scripts) => {
  const refused = await objections(check, scripts);
  return scripts.filter((script) => !(script in refused));
};

test("chains of allowed commands pass", async () => {
  const check = checker(writer([...LIST, "sort", "printf", "read", "npm test", "git commit", "find", "mkdir", "grep"]));
  const scripts = [
    "",
    "# nothing",
    "echo 'b;a' 2>&1 | sort",
    "echo a && echo b || echo c; echo d &",
    "echo a | sort | cat\necho b > src/b.txt",
    "echo a | sort | cat\n\necho b | sort | cat # why\necho c 2>&1\n",
    "echo a \\\n  b |\n  sort &&\n  echo c",
    "\\echo a; 'echo' b; \"git\" status --short",
    "echo a\n\\echo b",
    "git   status",
    "npm test -- --grep 'a b' 2>/dev/null >&2",
    "CI=1 NODE_ENV=test FOO=bar npm test",
    'name=$(echo a); SRC=src; echo "$name" ${name} ${name:-x} ${#name} ${name%.*} ${name/a/b} ${name:0:1} $? $$ $1 "$@"',
    'echo "${name:-$(echo a)}" "${name:-"a b"}" "a$" "$(echo "a b") $(echo c)" "\\$(mkdir m)" "it\'s"',
    "echo \"a $name/b.txt: `echo c`\" $name/x a$ '$(rm x)' $'a\\tb' \\; a\\ b {a,b} {1..3} ~ *.ts",
    'echo "one\n  two $name\n"',
    "echo `echo a` `echo b` $((1 + 2 * (3 - 1)))",
    'list=(a b "c d"); echo "${list[@]}" ${list[0]} ${#list[@]}',
    "export GREETING=hi NODE_ENV=production",
    "cat <(echo a) <<< b < src/in",
    'cat <<EOF\n$HOME $(echo a) `echo b` ${name:-c} \\$(rm x) it\'s "q"\n  $(echo "(d)")\nEOF',
    "cat > src/a.py <<'EOF'\nprint(`x`, $(rm x))\n\n  pass\nEOF\necho done",
    "cat <<-EOF | sort > src/sorted\n\tb\n\ta\n\tEOF",
    "cat <<EOF > src/empty\nEOF",
    "git commit -m \"$(cat <<'EOF'\nFix it (really)\n\nIt's `done`.\nEOF\n)\"",
    'for file in src/*.ts; do echo "$file"; done',
    "cat src/list | while IFS= read -r line; do printf '%s\\n' \"$line\"; done",
    'if [ -f a -a "$b" = c ] && [[ -d d && $e == f* || $e =~ ^g(h|i)$ ]]; then echo y; elif ! false; then echo; else echo n; fi',
    '[ "$?" -eq 0 ] || [[ $? -ne 0 ]] || [ ! -e x ] || [ "$a" != "b" ] || [ -z "$(git status)" ]',
    'case "$1" in a | b*) echo a ;; *) echo b ;; esac',
    'greet() { echo "hi $1"; }; greet you',
    "(cd src && echo a > b.txt); echo a > src/c.txt",
    "cd src; echo a > b.txt",
    "cd src && cat > b.txt <<EOF\na\nEOF",
    "mkdir -p src/new && cd src/new && echo a > b.txt",
    'echo a > "$TMPDIR/a" 2> ${BELAY_TEMP_DIR}/b > /dev/stderr',
    "echo a > 'src/with space.txt' >> ./src/é.txt",
    "echo a > >(sort)",
    "find . -name '*.ts' -exec echo {} \\; | grep -v -e a=b --color=never",
    "echo $(< src/a) {} HEAD@{1} 50% a=b [x] '#' a#b http://x/y?z",
    'printf "%s\\n" a; printf "\\n"; printf "=== $name ===\\n"; printf -- -x',
  ];
  expect(await objections(check, scripts)).toEqual({});
});

test("here-documents pass whatever their text and the rest of their line", async () => {
  const scripts = [
    "cat - <<'E' 2>&1 | cat\nx\nE",
    "cat > src/a <<E; echo b\nx\nE",
    "cat > src/a <<'E' && cat > src/b <<'F'\nx\nE\ny\nF",
    "cat > src/a << 'END'\n\\begin{a}\nEND IF;\nEND_X = f(1)\n  END\nEND",
    "cat > src/a <<EOF\n\\$a \\\\ ${b}c $d.e 5$ $ a\\\nb\nEOF",
    "cat > src/a.sh <<'E'\ncat <<F\n$(rm x)\nF\nE",
    "# as in cat <<E\ncat <<E\nit's\nE",
    'for a in b; do cat; done <<\\E\n`rm x`\nE\necho "1 << E"',
  ];
  expect(await objections(checker(writer(LIST)), scripts)).toEqual({});
});

test("no way to write gets past a list, or past the read-only commands", async () => {
  expect(await passing(checker(writer(LIST)), WAYS)).toEqual([]);
  expect(await passing(checker({ name: "architect" }), WAYS)).toEqual([]);
});

test("what makes an allowed command run another is refused", async () => {
  const scripts = [
    "PATH=src echo",
    "export PATH=src:$PATH",
    "export 'LD_PRELOAD=src/a.so'",
    "export $name",
    "PROMPT_COMMAND='mkdir m'",
    "path=(src)",
    "for PATH in src; do cat; done",
    "read PATH",
    "printf -v PATH src",
    "echo ${PATH:=src}",
    "TMPDIR=. ; echo > $TMPDIR/m",
    "declare -i n",
    "echo $((count))",
    "echo ${list[i]} ",
    "echo ${!name}",
    "echo ${name@P}",
    "echo ${(e)name}",
    "echo $~name",
    "echo *(e:'mkdir m':)",
    "[[ $count -eq 1 ]]",
    "[ a > m ]",
    "[ a || mkdir m ]",
    "cd() { echo; }",
    "later() { echo > src/a; }",
    "echo a 1< f.txt > /dev/stdout",
    "echo a > /proc/self/cwd/m",
    "echo a >! m",
  ];
  expect(await passing(checker(writer([...LIST, "read", "printf", "declare"])), scripts)).toEqual([]);
});

test("a refusal names the part, the rule and what is allowed", async () => {
  const check = checker(writer(["echo", "git status"]));
  expect(await check("echo a && git push origin")).toMatch(/`git push origin` is not allowed.*echo, git status/);
  expect(await check("git statusx")).toMatch(/not allowed/);
  expect(await check("echo a\necho 'b")).toMatch(/`echo 'b` cannot be judged: it does not parse.*echo, git status/);
  expect(await check("echo a\r\necho b\r\n")).toMatch(/Windows line ends/);
  expect(await check("echo a > b")).toMatch(/redirect to `b`.*src\/\*\*/);
  expect(await check("echo a > $b")).toMatch(/`\$b` cannot be judged/);
  expect(await check(`echo ${"$(echo ".repeat(20_000)}${")".repeat(20_000)}`)).toMatch(/cannot be judged/);
  expect(await check("echo a && ".repeat(300).concat("echo b"))).toBeUndefined();
});

test("with every command allowed, only redirects are judged", async () => {
  const check = checker(writer(undefined));
  expect(await objections(check, ["PATH=x $any $((i + 1)) > src/a", "echo *(.)", "exec 3>&1; a >&3"])).toEqual({});
  expect(await passing(check, ["any > m", "$move; any > src/a", "echo ${a:-`any > m`}"])).toEqual([]);
});

test("without a sandbox, architect still reads", async () => {
  const scripts = [
    "git status && git log --oneline -5 | head -3; git diff HEAD~1 -- src",
    "rg -n 'a b' src | sort | uniq -c",
    "find . -name '*.ts' | wc -l",
    'sed -n 1,20p f.txt; cat *.txt; jq .name package.json > "$TMPDIR/name"',
  ];
  expect(await objections(checker({ name: "architect" }), scripts)).toEqual({});
});

const piecesOf = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength, size: "max" }).map((parts) => parts.join(""));

const PUNCTUATION = [
  ..." \n;&|()<>{}[]'\"`\\#$=*!~",
  "$(",
  "${a:-",
  "<<E\n",
  "\nE\n",
  "\\\n",
  "$'",
  "[[ ",
  " ]]",
  "a",
  "1",
];

const PIECES = [...PUNCTUATION, ...Array(5).fill(" mkdir m "), "mkdir m", " echo ", "echo ", " ", " ", " >m"];
const sometimes = (pieces, most) => fc.oneof(fc.constant(""), piecesOf(pieces, most));
const QUOTING = [..."'\"`\\#() ;\n\t", "$(echo ", "${a:-", "}", "<<E", "\nE\n"];

const SCRIPTS = {
  words: fc.tuple(fc.constantFrom("echo ", ""), piecesOf(PIECES, 9)),
  "here-documents": fc.tuple(
    fc.constant("echo "),
    sometimes(QUOTING, 2),
    fc.constantFrom("<<E", "<<'E'", "<<-E", " <<\\E"),
    sometimes(QUOTING, 2),
    fc.constant("\n"),
    piecesOf([...QUOTING, "E", "\nmkdir m\n", "\nmkdir m\n", "$(mkdir m)", "echo "], 5),
    fc.constant("\nE\n"),
    sometimes(QUOTING, 2),
  ),
};

for (const [name, parts] of Object.entries(SCRIPTS)) {
  testWith("bash", "zsh")(`what passes the check makes nothing in a real bash or zsh: ${name}`, async () => {
    const box = makeBox();
    const check = checker(writer(["echo", "test"]), box);
    let passed = 0;
    const property = fc.asyncProperty(parts, async (pieces) => {
      const script = pieces.join("");
      if (!/mkdir|>/.test(script) || (await check(script))) return;
      passed++;
      for (const shell of ["bash", "zsh"]) Bun.spawnSync([shell, "-c", script], { cwd: box.ws, env: box.env });
      const made = readdirSync(box.ws).filter((name) => !["d", "src"].includes(name));
      if (made.length) box.sh("find . -mindepth 1 -maxdepth 1 ! -name d ! -name src -exec rm -r {} +");
      expect(made).toEqual([]);
    });
    await fc.assert(property, seeded(2000));
    expect(passed).toBeGreaterThan(50);
  });
}

test("a word that is taken as literal is what bash makes of it", async () => {
  const box = makeBox();
  box.sh("touch a b");
  const words = await fc.sample(piecesOf([..."ab/'\"\\*?{},~$=[].", "' '", "$HOME", "${HOME}"], 6), seeded(3000));
  const known = words.filter((word) => literal(word, box.env) !== undefined);
  expect(known.length).toBeGreaterThan(300);
  const printed = box.sh(known.map((word) => `printf '%s\\n' ${word}`).join("\n")).split("\n");
  expect(known.map((word) => [word, literal(word, box.env)])).toEqual(known.map((word, at) => [word, printed[at]]));
});
