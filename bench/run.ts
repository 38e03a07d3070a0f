// bun run bench [suite ...]: each file of suites/ is an async generator of rows.
import { closeBoxes } from "../test/support/box.ts";

const wanted = process.argv.slice(2);
for (const file of [...new Bun.Glob("*.ts").scanSync(`${import.meta.dir}/suites`)].sort()) {
  if (wanted.length && !wanted.includes(file.replace(".ts", ""))) continue;
  const { suite } = await import(`./suites/${file}`);
  try {
    for await (const row of suite()) console.log(JSON.stringify(row));
  } finally {
    await closeBoxes();
  }
}
