import { afterEach, setDefaultTimeout } from "bun:test";
import { closeBoxes } from "./box.ts";

// Only a hang should reach this: no test depends on how fast the machine is.
setDefaultTimeout(120_000);
afterEach(closeBoxes);
