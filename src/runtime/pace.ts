export { forEachYielding as paced, shouldYield as turnIsOver, yieldToEventLoop as nextTurn } from "./yielding.ts"; // SHIM
