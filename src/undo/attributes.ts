// Reads and writes the extended attributes of files and folders. On Linux an access control list is one of them.
import { libc } from "./libc.ts";
import { forLibc } from "./names.ts";

/** The system sets these by itself, on every new file or whenever a file is opened. */
const AUTOMATIC = /^(security\.(selinux|ima|evm)|com\.apple\.(provenance|macl|lastuseddate#PS))$/;
/** The most that Linux allows for the list of names. */
const nameList = Buffer.alloc(65_536);

const cString = (name: string): Buffer => Buffer.from(`${name}\0`, "latin1");

function namesOf(file: Buffer): string[] {
  const length = Number(libc().listxattr(file, nameList, nameList.length, 0));
  const names = length > 0 ? nameList.toString("latin1", 0, length - 1).split("\0") : [];
  return names.filter((name) => !AUTOMATIC.test(name));
}

function attributeValue(file: Buffer, name: string): string {
  const size = Number(libc().getxattr(file, cString(name), null, 0, 0, 0));
  if (size <= 0) return "";
  const value = Buffer.alloc(size);
  return value.toString("base64", 0, Math.max(0, Number(libc().getxattr(file, cString(name), value, size, 0, 0))));
}

/** JSON pairs of a name and a value in base64, or "" if there are none. Do not pass a symlink: it would be followed. */
export function readAttributes(path: string): string {
  const file = forLibc(path);
  const names = namesOf(file).sort();
  return names.length ? JSON.stringify(names.map((name) => [name, attributeValue(file, name)])) : "";
}

/** Makes the attributes those that `readAttributes` gave, as far as the system allows this user. */
export function writeAttributes(path: string, attributes: string): void {
  const file = forLibc(path);
  const wanted = new Map<string, string>(attributes ? JSON.parse(attributes) : []);
  for (const name of namesOf(file)) if (!wanted.has(name)) libc().removexattr(file, cString(name), 0);
  for (const [name, text] of wanted) {
    const value = Buffer.from(text, "base64");
    libc().setxattr(file, cString(name), value.length ? value : null, value.length, 0, 0);
  }
}
