export { type MapAnswer as Answer, pageOf, restAt } from "./pages.ts"; // SHIM
