// Says in git's own terms what changed, and what stands in the way of an undo.
import { basename, dirname } from "node:path";
import { brief } from "../../text/strings.ts";
import { isInside } from "../../workspace/paths.ts";
import { findRepository } from "../../workspace/repository.ts";
import { shown } from "../names.ts";
import { changedVariables } from "./config.ts";
import {
  type GitPart,
  type GitParts,
  type GitScope,
  operationOf,
  type PartChange,
  positionOf,
  refValue,
  workTreeOf,
} from "./meaning.ts";
import type { LostRecords } from "./records.ts";
import { stashesOf } from "./refs.ts";
import { fromGitName, gitText } from "./tree.ts";

const NAMED = 3;
const VERBS = {
  command: { came: "created", went: "deleted" },
  undo: { came: "restored", went: "removed" },
};

type Verbs = (typeof VERBS)["command"];

export const shownName = (name: string): string => brief(shown(fromGitName(name), "/"), 80);

export function listNames(names: string[], show = shownName): string {
  const more = names.length > NAMED ? ` and ${names.length - NAMED} more` : "";
  return names.slice(0, NAMED).map(show).join(", ") + more;
}

export function describeRef(name: string): string {
  const [, kind, short = name] = /^refs\/(heads|tags)\/(.+)/s.exec(name) ?? [];
  return `${kind === "heads" ? "branch " : kind ? "tag " : ""}${shownName(short)}`;
}

function describeValue(value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  if (value.startsWith("ref: ")) return shownName(value.replace(/^ref: (refs\/heads\/)?/, ""));
  return /^[0-9a-f]{40,64}$/.test(value) ? value.slice(0, 7) : "an invalid value";
}

/** A variable's name can hold a URL, and that a password. Values are never shown. */
export const describeVariables = (names: string[]): string =>
  listNames(names.map((name) => name.replace(/\/\/[^/]*@/, "//")));

function kindOf({ prefix, main }: GitPart): string {
  const name = prefix.slice(0, -1);
  if (main) return `worktree ${shownName(basename(name))}`;
  return prefix
    ? `submodule ${shownName(name.replace(/^(worktrees\/[^/]+\/)?modules\//, "").replaceAll("/modules/", "/"))}`
    : "repository";
}

/** Which repository is meant, as words to put after a phrase. Nothing for the workspace's own. */
export function whereIs(part: GitPart | undefined, { gitDir, workspace }: GitScope): string {
  const folder = part && workTreeOf(part, gitDir);
  if (folder && isInside(workspace, folder)) return "";
  if (part?.prefix) return ` in ${kindOf(part)}`;
  if (findRepository(workspace)?.commonDir === gitDir) return "";
  return ` in ${shown(basename(gitDir) === ".git" ? dirname(gitDir) : gitDir, workspace)}`;
}

function describeStashes(before: GitPart, after: GitPart, verbs: Verbs): string[] {
  const [was = [], now = []] = [before, after].map((part) => {
    const refs = part.refs();
    return refs ? [...stashesOf(refs).keys()] : [];
  });
  const [dropped, added] = [was.filter((id) => !now.includes(id)), now.filter((id) => !was.includes(id))];
  const count = ({ length }: string[]): string => (length > 1 ? `${length} stashes` : "stash");
  const ids = (names: string[]): string => listNames(names, (id) => id.slice(0, 7));
  const phrases = [
    ...(dropped.length ? [`${count(dropped)} dropped (was ${ids(dropped)})`] : []),
    ...(added.length ? [`${count(added)} ${verbs.came} (${ids(added)})`] : []),
  ];
  return phrases.length ? phrases : ["stashes changed"];
}

function describeOperation(before: GitPart, after: GitPart): string[] {
  const [was, now] = [operationOf(before), operationOf(after)];
  if (was === now) return [`${now} continued`];
  return [...(was ? [`${was} ended`] : []), ...(now ? [`${now} under way`] : [])];
}

function describeFiles(names: string[], before: GitPart, after: GitPart, verbs: Verbs): string[] {
  const verbOf = (name: string): string =>
    !after.files.has(name) ? verbs.went : before.files.has(name) ? "changed" : verbs.came;
  const isConfig = (name: string): boolean => name.startsWith("config") && verbOf(name) === "changed";
  const configs = names.filter(isConfig).map((name) => {
    const variables = changedVariables(gitText(before.files.get(name)), gitText(after.files.get(name)));
    return `${name} changed${variables.length ? ` (${describeVariables(variables)})` : ""}`;
  });
  const others = Map.groupBy(
    names.filter((name) => !isConfig(name)),
    verbOf,
  );
  return [...configs, ...[...others].map(([verb, group]) => `${listNames(group)} ${verb}`)];
}

/** Where many refs changed in the same way they are only counted, which leaves room to name the others. */
function describeRefs(names: string[], before: GitPart, after: GitPart, verbs: Verbs): string[] {
  const refs = names.map((name) => {
    const [was, now] = [before, after].map((part) => describeValue(refValue(part, name)));
    const [verb, detail] = !now
      ? [verbs.went, `(was ${was})`]
      : was
        ? ["moved", `from ${was} to ${now}`]
        : [verbs.came, `at ${now}`];
    const plural = name.startsWith("refs/heads/") ? "branches" : name.startsWith("refs/tags/") ? "tags" : "refs";
    return { name, group: `${plural} ${verb}`, phrase: `${describeRef(name)} ${verb} ${detail}` };
  });
  return [...Map.groupBy(refs, ({ group }) => group)].flatMap(([group, alike]) => {
    if (alike.length <= NAMED) return alike.map(({ phrase }) => phrase);
    return `${alike.length} ${group} (${listNames(alike.map(({ name }) => name.replace(/^refs.(heads|tags)./, "")))})`;
  });
}

export function describeRecords(records: LostRecords[], parts: GitParts, scope: GitScope, verb: string): string[] {
  return records.flatMap(({ prefix, files, logs, mirrors = [] }) =>
    [
      ...(mirrors.length
        ? [
            `remote-tracking ${mirrors.length > 1 ? "branches" : "branch"} ${listNames(mirrors.map((name) => name.replace("refs/remotes/", "")))}`,
          ]
        : []),
      ...(logs.length ? [`reflog entries of ${listNames(logs, describeRef)}`] : []),
      ...(files.length ? [listNames(files)] : []),
    ].map((what) => `${what} ${verb}${whereIs(parts.get(prefix), scope)}`),
  );
}

export function describeParts(changes: PartChange[], scope: GitScope, by: keyof typeof VERBS): string[] {
  const verbs = VERBS[by];
  return changes.flatMap(({ prefix, before, after, whole, refs, stashes, staged, operation, files }) => {
    if (!before || !after || whole) {
      // The parts inside one that came or went need no words of their own.
      if (changes.some((outer) => outer.whole && outer.prefix !== prefix && prefix.startsWith(outer.prefix))) return [];
      const part = (after ?? before) as GitPart;
      return `${kindOf(part)} ${!after ? verbs.went : before ? "replaced" : verbs.came}${prefix ? "" : whereIs(part, scope)}`;
    }
    const where = whereIs(after, scope);
    // The index follows a commit, a reset or a checkout, whose files the reply lists already.
    const hasMoved = refs.length > 0 && positionOf(before) !== positionOf(after);
    return [
      ...(operation ? describeOperation(before, after) : []),
      ...describeRefs(refs, before, after, verbs),
      ...(stashes ? describeStashes(before, after, verbs) : []),
      ...(staged ? [`index changed${staged.length && !hasMoved ? ` (${listNames(staged)})` : ""}`] : []),
      ...describeFiles(files, before, after, verbs),
    ].map((phrase) => phrase + where);
  });
}
