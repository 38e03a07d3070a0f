export { type ResolvedEntry as Step, resolveEntry as stepOf } from "./request.ts"; // SHIM
