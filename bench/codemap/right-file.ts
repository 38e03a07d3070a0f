// Given a commit's subject as the query, how often does a 2,000-token outline of its parent show a file that it changed?
//   bun bench/codemap/right-file.ts <commits in each> <git repository> ...
import { basename, resolve } from "node:path";
import { outlineItems } from "../../src/code/map/ranking/outline-items.ts";
import { rankFiles, relevanceOf } from "../../src/code/map/ranking/rank.ts";
import { budgetOf } from "../../src/text/budget.ts";
import { folderPager, pageOf } from "../../src/tools/code-map/pages.ts";
import { questions } from "./commits.ts";

const display = { showPath: (path) => path, redact: (text) => text };
const none = new Map();

/** They differ only in the order of files. Each discounts tests and fills its page alike. */
const RANKINGS = {
  ours: ({ files, subject, activity }) => rankFiles(files, { query: subject, touched: none, activity }),
  "ours without history": (question) => RANKINGS.ours({ ...question, activity: none }),
  async words(question) {
    const { files, subject } = question;
    const { scores } = await relevanceOf(files, subject);
    return { ...(await RANKINGS.ours(question)), scores: scores.map((score, at) => score ** 4 * files[at].weight) };
  },
  graph: (question) => RANKINGS.ours({ ...question, subject: "" }),
};

async function shownFiles(ranking) {
  const pager = folderPager(outlineItems(ranking), ranking.files.length, display);
  const { text } = await pageOf({ pager, notes: [], versionThen: async () => 0 }, "", budgetOf(2000));
  const paths = new Set(ranking.files.map(({ path }) => path));
  return text.split("\n").filter((line) => paths.has(line));
}

function report(title, results) {
  console.log(`${title}, ${results.length} commits`);
  const count = (holds) => results.filter(holds).length;
  const share = (holds) => `${count(holds)} (${((100 * count(holds)) / results.length).toFixed(1)}%)`;
  for (const name of Object.keys(RANKINGS)) {
    const within = (most) => (result) => result[name].place >= 0 && result[name].place < most;
    const alone = (one, other) => count((result) => result[one].place >= 0 && result[other].place < 0);
    const shown = results.reduce((sum, result) => sum + result[name].shown, 0) / results.length;
    console.log(
      `  ${name}: shown ${share(within(Infinity))}, in the first five ${share(within(5))}, ` +
        `${shown.toFixed(0)} files a page; only ours ${alone("ours", name)}, only this ${alone(name, "ours")}`,
    );
  }
}

const [count, ...repositories] = process.argv.slice(2);
const all = [];
for (const repository of repositories) {
  const results = [];
  for await (const question of questions(resolve(repository), Number(count))) {
    const result = {};
    for (const [name, rank] of Object.entries(RANKINGS)) {
      const shown = await shownFiles(await rank(question));
      result[name] = { place: shown.findIndex((path) => question.changed.includes(path)), shown: shown.length };
    }
    results.push(result);
  }
  report(basename(resolve(repository)), results);
  all.push(...results);
}
report("all", all);
