import { afterEach } from "bun:test";
import { closeBoxes } from "./box.ts";

afterEach(closeBoxes);
