export * from "../secrets/samples.ts"; // SHIM
