import { expect, test } from "bun:test";
import { noticesFor } from "../../packaging/notices.ts";

test("the licence notices name the Rust crates inside anydoc", () => {
  expect(noticesFor([])).toMatch(
    /Rust crates in @firecrawl\/anydoc-wasm.*\nquick-xml \d.*\nzlib-rs \d.*Adobe Systems.*UNICODE, INC\. LICENSE/s,
  );
});
