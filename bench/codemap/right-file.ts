// Given a commit's subject as the query, how often does a 2,000-token outline of its parent show a file that it changed?
//   bun bench/codemap/right-file.ts <commits in each> <git repository> ...
import { basename, resolve } from "node:path";
import { pageOf } from "../../src/codemap/cursors.ts";
import { folderPager } from "../../src/codemap/pages.ts";
import { picksOf } from "../../src/codemap/picks.ts";
import { rankFiles } from "../../src/codemap/rank.ts";
import { relevanceOf } from "../../src/codemap/relevance.ts";
import { budgetOf } from "../../src/text/budget.ts";
import { questions } from "./commits.ts";

const display = { path: (path) => path, redact: (text) => text };
const touched = new Map();

/** The three differ only in the order of files. Each discounts tests alike and fills its page alike. */
const RANKINGS = {
  both: (files, query) => rankFiles(files, { query, touched }),
  async words(files, query) {
    const { scores } = await relevanceOf(files, query);
    return { ...(await RANKINGS.both(files, query)), scores: scores.map((score, at) => score * files[at].worth) };
  },
  graph: (files) => rankFiles(files, { query: "", touched }),
};

async function shownFiles(ranking) {
  const pager = folderPager(picksOf(ranking), ranking.files.length, display);
  const text = await pageOf({ pager, notes: [], versionThen: async () => 0 }, "", budgetOf(2000));
  const paths = new Set(ranking.files.map(({ path }) => path));
  return text.split("\n").filter((line) => paths.has(line));
}

function report(title, results) {
  const columns = Object.keys(RANKINGS).map((name) => {
    const hits = results.filter((result) => result[name].isHit).length;
    const shown = results.reduce((sum, result) => sum + result[name].shown, 0) / results.length;
    return `${name} ${hits} (${((100 * hits) / results.length).toFixed(1)}%, ${shown.toFixed(0)} files shown)`;
  });
  const only = (one, other) => results.filter((result) => result[one].isHit && !result[other].isHit).length;
  const paired = `only both ${only("both", "words")}, only words ${only("words", "both")}`;
  console.log(`${title}, ${results.length} commits: ${columns.join("; ")}; ${paired}`);
}

const [count, ...repositories] = process.argv.slice(2);
const all = [];
for (const repository of repositories) {
  const results = [];
  for await (const { files, subject, changed } of questions(resolve(repository), Number(count))) {
    const result = {};
    for (const [name, rank] of Object.entries(RANKINGS)) {
      const shown = await shownFiles(await rank(files, subject));
      result[name] = { isHit: shown.some((path) => changed.includes(path)), shown: shown.length };
    }
    results.push(result);
  }
  report(basename(resolve(repository)), results);
  all.push(...results);
}
report("all", all);
