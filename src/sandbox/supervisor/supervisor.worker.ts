import { supervise } from "./supervise.ts";

addEventListener("message", (event) => supervise([], (event as MessageEvent).data), { once: true });
