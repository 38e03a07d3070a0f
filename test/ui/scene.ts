// An hour's work in two small projects, done for real through the built executable, for the page's picture.
const CART = `import { prices } from "./prices.js";

/** The sum of a cart, in cents. */
export function total(items) {
  let sum = 0;
  for (const { sku, count } of items) {
    sum += prices[sku] * count;
  }
  return sum;
}

export function format(cents) {
  return "$" + cents / 100;
}
`;

const CHECK = `import { format, total } from "./src/cart.js";
const check = (name, got, wanted) => {
  console.log(got === wanted ? \`\\x1b[32mok\\x1b[m    \${name}\` : \`\\x1b[31mFAIL\\x1b[m  \${name}: \${got}, not \${wanted}\`);
  if (got !== wanted) process.exitCode = 1;
};
check("sums a cart", total([{ sku: "tea", count: 2 }]), 900);
check("takes a discount", total([{ sku: "tea", count: 2 }], 0.1), 810);
check("shows two decimals", format(810), "$8.10");
`;

const FILES = {
  "shop/src/cart.js": CART,
  "shop/src/prices.js": "export const prices = { tea: 450, cup: 1200 };\n",
  "shop/src/legacy.js": "// Unused since the rewrite.\nexport const oldTotal = () => 0;\n",
  "shop/check.js": CHECK,
  "shop/watch.js": 'console.log("Watching src/ for changes");\nsetInterval(() => {}, 1000);\n',
  "shop/package.json": '{ "type": "module" }\n',
  "shop/README.md": "# Shop\n\nA cart and its prices.\n",
  "blog/posts/hello.md": "# Hello\n\nTeh first post.\n",
};

export async function playScene(box) {
  const home = (name) => `${box.home}/${name}`;
  for (const [name, text] of Object.entries(FILES)) box.put(home(name), text);
  box.sh(`cd '${home("shop")}' && git init -q && git add . && git commit -qm Start`);

  const blog = await box.open({ any_workspace_path: home("blog"), mode_name: "code_writer" }, [], { name: "Cursor" });
  await blog.read("posts/hello.md");
  await blog.edit({ file_path: "posts/hello.md", search: "Teh first post.", replace: "The first post." });

  const shop = await box.open({ any_workspace_path: home("shop") }, [], { name: "Claude Desktop" });
  await shop.run("git switch -c discounts");
  await shop.run("node check.js");
  await shop.run("node watch.js", { is_background: true, wait_for: "Watching" });
  const removal = await shop.run("rm src/legacy.js README.md");
  await box.cli("undo", removal.field("undo_id"));
  await shop.read("src/cart.js", "README.md");
  await shop.edit(
    {
      file_path: "src/cart.js",
      content: CART.replace("total(items)", "total(items, discount = 0)")
        .replace("return sum;", "return Math.round(sum * (1 - discount));")
        .replace("cents / 100;", "(cents / 100).toFixed(2);"),
    },
    { file_path: "README.md", search: "A cart and its prices.", replace: "A cart, its prices and its discounts." },
  );
  await shop.run("node check.js");
  await shop.run("git commit -qam 'Add discounts'");
  await shop.run("git push --force origin discounts");
  return { blog, shop };
}
