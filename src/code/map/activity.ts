export { activityUnder } from "./rank.ts"; // SHIM
