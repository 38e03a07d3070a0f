import { permissionsFor } from "../../src/policy/permissions.ts";

/** The permissions of a thread in the box's workspace, for tests of the checks alone. */
export function permissionsIn(box, mode, { ceiling = { mode: { name: "wcgw" }, writable: [] }, sandbox = false } = {}) {
  return permissionsFor({
    principal: { name: "local", ceiling },
    settings: { confirm: "off" },
    mode,
    workspace: box.ws,
    tempDir: `${box.dir}/tmp`,
    ceilingRoot: box.ws,
    hasSandbox: () => sandbox,
  });
}
