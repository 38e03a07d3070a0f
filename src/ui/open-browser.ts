// Opens an address in the person's own browser.
import { MAC } from "../runtime/platform.ts";
import { currentWsl } from "../workspace/windows-paths.ts";

function opener(): string[] | undefined {
  if (MAC) return ["open"];
  // Unlike `cmd /c start`, this takes the address as it is.
  if (currentWsl()) return Bun.which("wslview") ? ["wslview"] : ["rundll32.exe", "url.dll,FileProtocolHandler"];
  // With no display, xdg-open would start a text browser, which cannot show the page.
  const { DISPLAY, WAYLAND_DISPLAY, BROWSER } = process.env;
  return DISPLAY || WAYLAND_DISPLAY || BROWSER ? ["xdg-open"] : undefined;
}

/** False if no browser could be opened. An opener may run for as long as its browser does, so do not wait for this. */
export async function openBrowser(address: string): Promise<boolean> {
  const argv = opener();
  if (!argv?.[0] || !Bun.which(argv[0])) return false;
  // In a group of its own, or Ctrl-C would end a browser that it started.
  const child = Bun.spawn([...argv, address], { stdio: ["ignore", "ignore", "ignore"], detached: true });
  child.unref();
  return (await child.exited) === 0;
}
