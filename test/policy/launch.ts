// Starts a program as an older kernel would: `launch.ts none <argv…>` without Landlock, `no-listener` in place of
// `none` without seccomp's listeners, or
// `launch.ts <version> <rules> <argv…>` confined with only what that version of Landlock has.
import { constants } from "node:os";
import { enterSandbox } from "../../src/sandbox/landlock.ts";
import { filterSyscalls, forgoPrivileges } from "../../src/sandbox/seccomp.ts";
import { CALLS } from "../../src/sandbox/syscalls.ts";

const LANDLOCK_CREATE_RULESET = 444;
const [version, ...argv] = process.argv.slice(2);
if (version === "none" || version === "no-listener") {
  forgoPrivileges();
  filterSyscalls(
    [{ call: version === "none" ? LANDLOCK_CREATE_RULESET : CALLS.seccomp, errno: constants.errno.ENOSYS }],
    "allow",
  );
} else {
  enterSandbox(JSON.parse(argv.shift()), Number(version));
}
process.execve(argv[0], argv, process.env);
