import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { displayPath, missingFile, realPath, resolvePath } from "../../src/workspace/paths.ts";
import { driveMount, fromWindowsPath } from "../../src/workspace/windows-paths.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";

const wsl = { distribution: "Ubuntu", mountOf: (drive) => `/mnt/${drive}` };

test.each([
  ["C:\\Users\\me\\a b.txt", "/mnt/c/Users/me/a b.txt"],
  ["d:/src/a.ts", "/mnt/d/src/a.ts"],
  ["C:", "/mnt/c"],
  ["\\\\?\\C:\\long", "/mnt/c/long"],
  ["\\\\wsl$\\Ubuntu\\home\\me", "/home/me"],
  ["\\\\wsl.localhost\\ubuntu\\home\\me", "/home/me"],
  ["//wsl.localhost/Ubuntu", "/"],
  ["\\\\?\\UNC\\wsl$\\Ubuntu\\etc", "/etc"],
])("the Windows path %s is %s", (windows, local) => {
  expect(fromWindowsPath(windows, wsl)).toBe(local);
});

test("another distribution's files and network shares are refused", () => {
  expect(() => fromWindowsPath("\\\\wsl$\\Debian\\home", wsl)).toThrow(/Debian.*Ubuntu/);
  expect(() => fromWindowsPath("\\\\server\\share\\a", wsl)).toThrow(/network share/);
});

test("a drive is found where it is mounted", () => {
  const mounts = [
    "C:\\134 /win/c 9p rw,aname=drvfs;path=C:\\;uid=1000 0 0",
    "drvfs /my\\040disks/d 9p rw,aname=drvfs;path=D:\\;uid=1000 0 0",
    "E: /e drvfs rw 0 0",
    "C:\\134Program\\040Files\\134Docker /Docker/host 9p rw,aname=drvfs;path=F:\\Docker;uid=0 0 0",
  ].join("\n");
  expect([..."cdef"].map((drive) => driveMount(mounts, drive))).toEqual(["/win/c", "/my disks/d", "/e", undefined]);
});

test("file URIs are decoded, and a broken or foreign one is refused", () => {
  expect(resolvePath("file:///tmp/a%20b%23.txt", "/x")).toBe("/tmp/a b#.txt");
  expect(resolvePath("file://localhost/tmp/a", "/x")).toBe("/tmp/a");
  expect(() => resolvePath("file:///tmp/100%", "/x")).toThrow(/escape/);
  expect(() => resolvePath("file://elsewhere/tmp/a", "/x")).toThrow(/another host/);
  expect(() => resolvePath("a\0b", "/x")).toThrow(/NUL/);
});

test("a name resolves across Unicode spacing and normal form, unless two could be meant", () => {
  const box = makeBox();
  const path = box.put("cafe\u0301/Shot 9\u202fAM.png", "");
  expect(Bun.file(resolvePath("caf\u00e9/Shot 9 AM.png", box.ws)).size).toBe(0);
  expect(resolvePath("caf\u00e9/Shot 9 AM.png", box.ws).normalize()).toBe(path.normalize());
  box.put("cafe\u0301/Shot 9\u00a0AM.png", "");
  expect(resolvePath("caf\u00e9/Shot 9 AM.png", box.ws)).toEndWith("9 AM.png");
});

test("symlinks are followed as a write would follow them", () => {
  const box = makeBox();
  box.put("deep/inner/f", "");
  symlinkSync("deep/inner", box.path("door"));
  symlinkSync("door/../absent/new.txt", box.path("dangling"));
  symlinkSync("loop", box.path("loop"));
  expect(realPath(box.path("door/no/such"))).toBe(box.path("deep/inner/no/such"));
  expect(resolvePath("door/../x", box.ws)).toBe(box.path("deep/x"));
  expect(realPath(box.path("dangling"))).toBe(box.path("deep/absent/new.txt"));
  expect(() => realPath(box.path("loop/x"))).toThrow(/loop of symlinks/);
});

test("a short path means the same file when it is sent back", () => {
  for (const path of ["/w/a/b", "/w/~", "/w/~/a", "/w/file:/x", "/w/C:", "/w", "/wide/a", "/"]) {
    expect(resolvePath(displayPath(path, "/w"), "/w")).toBe(path);
  }
});

test("a missing file's message suggests near names", () => {
  const box = makeBox();
  for (const name of ["src/engine.ts", "src/deep/config.json", "README.md"]) box.put(name, "");
  const message = (name) => missingFile(box.path(name), box.ws).message;
  expect(message("src/engnie.ts")).toContain("Did you mean src/engine.ts?");
  expect(message("scr/engine.js")).toContain("Did you mean src/engine.ts?");
  expect(message("readme")).toContain("README.md");
  expect(message("config.json")).toContain("src/deep/config.json");
  expect(message("nothing-like-it")).toBe(`nothing-like-it does not exist in ${box.ws}. Check the path.`);
});

test("after a cd, a path from the workspace's root is suggested first, and is not created below the shell", async () => {
  const box = makeBox();
  for (const name of ["src/context.ts", "src/jsx/context.ts"]) box.put(name, "a\n");
  const chat = await box.open();
  await chat.run("cd src/jsx");
  const suggestion = new RegExp(`Did you mean ${box.path("src/context.ts")}`);
  refused(await chat.read("src/context.ts"), suggestion);
  refused(await chat.edit({ file_path: "src/context.ts", search: "a", replace: "b" }), suggestion);
  refused(await chat.edit({ file_path: "src/context.ts", content: "b\n" }), suggestion);
  const { text } = ok(await chat.edit({ file_path: "hooks/use.ts", content: "b\n" }));
  expect(text).toContain(`created ${box.path("src/jsx/hooks/use.ts")}`);
  expect(box.sh("ls src/jsx")).toBe("context.ts\nhooks\n");
});
