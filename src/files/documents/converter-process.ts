// `belay convert`, which converter.ts starts. It is given bytes and gives back text or pixels. The libraries are
// JavaScript and WASM with no access to files or the network, so nothing in a document is run or fetched.
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { offload } from "../../runtime/worker.ts";
import type { PictureRequest } from "./pdf-picture.ts";
import type { WatchdogJobs } from "./watchdog.worker.ts";

export type ConverterAnswer = ({ value: unknown } | { error: string }) & {
  /** The process should not be given another job. */
  spent?: boolean;
};

/** WASM memory never shrinks, so a process that has grown past this is replaced. */
const KEPT_MEMORY = 400 * 2 ** 20;
/** The rest of the deadline is for the page under way, and for sending the text. */
const PDF_SHARE = 0.85;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const jobs = {
  pdf: async (bytes: Uint8Array, deadlineMs: number) =>
    (await import("./pdf-text.ts")).pdfText(bytes, PDF_SHARE * deadlineMs),
  office: async (bytes: Uint8Array) => (await import("./office.ts")).officeText(bytes),
  pageText: async (request: PictureRequest) => (await import("./pdf-picture.ts")).textOnPage(request),
  pagePicture: async (request: PictureRequest) => (await import("./pdf-picture.ts")).drawPage(request),
  bmp: async ({ bytes }: PictureRequest) => (await import("../../image/bmp.ts")).decodeBmp(bytes),
  tiff: async ({ bytes, page }: PictureRequest) => (await import("../../image/tiff.ts")).decodeTiff(bytes, page),
};

export type ConverterJobs = typeof jobs;

async function answerTo({
  job,
  input,
  deadlineMs,
}: {
  job: keyof ConverterJobs;
  input: never;
  deadlineMs: number;
}): Promise<ConverterAnswer> {
  try {
    return { value: await jobs[job](input, deadlineMs), spent: process.memoryUsage.rss() > KEPT_MEMORY };
  } catch (error) {
    if (error instanceof Refusal) return { error: error.message, spent: process.memoryUsage.rss() > KEPT_MEMORY };
    // After any other failure, a library's memory may be in a broken state.
    return { error: `it is damaged (${messageOf(error)})`, spent: true };
  }
}

export function run([server, memoryCap]: string[]): void {
  const watchdog = offload<WatchdogJobs>("files/documents/watchdog.worker.ts");
  void watchdog("watch", { server: Number(server), memoryCap: Number(memoryCap) }, LONGEST_TIMER_MS);
  // The libraries log as they work, and nobody reads the pipe until this process has ended.
  console.log = () => {};
  process.on("message", async (message) => process.send?.(await answerTo(message as never)));
  process.on("disconnect", () => process.exit());
}
