// The browser's code imports types from the server's, so that is checked here too, where the DOM's streams replace Bun's.
interface ReadableStream {
  text(): Promise<string>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
}
