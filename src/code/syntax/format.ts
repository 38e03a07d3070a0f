export { syntaxOf as formatOf } from "./detect.ts"; // SHIM
