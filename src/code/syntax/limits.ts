export { MAX_PARSE_BYTES, MAX_PARSE_MS } from "./languages.ts"; // SHIM
