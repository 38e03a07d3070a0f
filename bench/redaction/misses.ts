// Counts the forms in which every made-up value is hidden, and prints the others.
// Usage: bun bench/redaction/misses.ts
import { redact } from "../../src/secrets/redact.ts";
import { casesOf, FORMS, leaks } from "../../test/secrets/forms.ts";
import { HELD_OUT_FORMS } from "./held-out-forms.ts";

for (const [name, forms] of Object.entries({ "the tests' forms": FORMS, "the held-out forms": HELD_OUT_FORMS })) {
  const missed = forms.flatMap((form) => casesOf(form).find((one) => leaks(one, redact(one.text))) ?? []);
  for (const { text } of missed) console.log(`  missed: ${JSON.stringify(redact(text))}`);
  const hidden = forms.length - missed.length;
  console.log(`${name}: ${hidden} of ${forms.length} hidden (${((100 * hidden) / forms.length).toFixed(1)}%)`);
}
