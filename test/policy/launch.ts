// Starts a program as an older kernel would: `launch.ts none <argv…>` without Landlock, or
// `launch.ts <version> <jail> <argv…>` confined with only what that version of Landlock has.
import { constants } from "node:os";
import { enterLandlock } from "../../src/sandbox/landlock.ts";
import { denySyscalls, forgoPrivileges } from "../../src/sandbox/seccomp.ts";

const LANDLOCK_CREATE_RULESET = 444;
const [version, ...argv] = process.argv.slice(2);
if (version === "none") {
  forgoPrivileges();
  denySyscalls([{ call: LANDLOCK_CREATE_RULESET, errno: constants.errno.ENOSYS }], "allow");
} else {
  enterLandlock(JSON.parse(argv.shift()), Number(version));
}
process.execve(argv[0], argv, process.env);
