// How each server does the steps that work is made of, in as few calls as its tools allow. A step gives the text that
// a model would see, and throws on an error reply. A server lacks the steps that it has no tool for.
//
//   run(command)             to its end
//   serve(command, ready)    left running, until its output matches
//   ask(command), answer(text)   up to the next question
//   overview(files)          the layout of the workspace, and these files
//   read(...paths), readAround(path, line), readFunction(path, name), callers(name)
//   edit(changes, command)   a { path, search, replace } for each file; then the command, if there is one
import assert from "node:assert/strict";
import { quoted } from "../src/shell/quote.ts";

const WAIT_SECONDS = 50;
/** For a server that cannot tell when a command is ready or asks. Only calls and tokens are counted there. */
const GUESS_SECONDS = 3;
/** As many as Belay shows around a cited line. */
const AROUND = 4;

const caller = (chat) => async (tool, args) => {
  const reply = await chat.call(tool, args);
  assert(!reply.isError, reply.text);
  return reply.text;
};

async function inOrder(steps) {
  const texts = [];
  for (const step of steps) if (step) texts.push(await step());
  return texts.join("\n");
}

export function belayWays(chat) {
  const call = caller(chat);
  const shell = (args) => call("BashCommand", { wait_for_seconds: WAIT_SECONDS, ...args });
  const read = (...file_paths) => call("ReadFiles", { file_paths });
  return {
    readsBeforeEditing: true,
    run: (command) => shell({ command }),
    serve: (command, ready) => shell({ command, is_background: true, wait_for: ready.source }),
    ask: (command) => shell({ command }),
    answer: (send_text) => shell({ send_text }),
    overview: (initial_files_to_read) => call("Initialize", { initial_files_to_read }),
    read,
    readAround: (path, line) => read(`${path}:${line - AROUND}-${line + AROUND}`),
    readFunction: (path, name) => read(`${path}#${name}`),
    callers: (name) => call("CodeMap", { operation: "callers", name }),
    edit(changes, verify_command) {
      const files = changes.map(({ path, ...change }) => ({ file_path: path, ...change }));
      return call("EditFiles", { files, verify_command });
    },
  };
}

export function commanderWays(chat, box) {
  const call = caller(chat);
  let pid = 0;
  async function start(command, seconds) {
    const text = await call("start_process", { command, timeout_ms: seconds * 1000 });
    pid = Number(/PID (\d+)/.exec(text)[1]);
    return text;
  }
  const run = (command) => start(command, WAIT_SECONDS);
  const read = (...paths) =>
    paths.length > 1
      ? call("read_multiple_files", { paths: paths.map(box.path) })
      : call("read_file", { path: box.path(paths[0]) });
  const editBlock = ({ path, search, replace }) =>
    call("edit_block", { file_path: box.path(path), old_string: search, new_string: replace });
  return {
    run,
    serve: (command) => start(command, GUESS_SECONDS),
    ask: (command) => start(command, GUESS_SECONDS),
    answer: (input) => call("interact_with_process", { pid, input, timeout_ms: GUESS_SECONDS * 1000 }),
    overview: (files) => inOrder([() => call("list_directory", { path: box.ws, depth: 3 }), () => read(...files)]),
    read,
    readAround: (path, line) =>
      call("read_file", { path: box.path(path), offset: line - AROUND - 1, length: 2 * AROUND + 1 }),
    edit: (changes, command) =>
      inOrder([...changes.map((change) => () => editBlock(change)), command && (() => run(command))]),
  };
}

export function filesystemWays(chat, box) {
  const call = caller(chat);
  const read = (...paths) =>
    paths.length > 1
      ? call("read_multiple_files", { paths: paths.map(box.path) })
      : call("read_text_file", { path: box.path(paths[0]) });
  const tree = () => call("directory_tree", { path: box.ws, excludePatterns: [".git", "node_modules"] });
  const editFile = ({ path, search, replace }) =>
    call("edit_file", { path: box.path(path), edits: [{ oldText: search, newText: replace }] });
  return {
    overview: (files) => inOrder([tree, () => read(...files)]),
    read,
    // It can neither search inside files nor read from the middle of one.
    readFunction: (path) => read(path),
    edit: (changes) => inOrder(changes.map((change) => () => editFile(change))),
  };
}

/** wcgw and Winx, whose every conversation opens with `Initialize`. */
export function wcgwWays(chat, box) {
  const send = caller(chat);
  async function overview(files) {
    const text = await send("Initialize", {
      type: "first_call",
      any_workspace_path: box.ws,
      initial_files_to_read: files.map(box.path),
      task_id_to_resume: "",
      mode_name: "wcgw",
      thread_id: "",
    });
    chat.thread = /thread_id=([\w:-]+)/.exec(text)[1];
    return text;
  }
  async function call(tool, args) {
    if (!chat.thread) await overview([]);
    return send(tool, args);
  }
  function shell(action, wait_for_seconds) {
    const { properties } = chat.tools.find(({ name }) => name === "BashCommand").inputSchema;
    return call("BashCommand", { ...(properties.action_json ? { action_json: action } : action), wait_for_seconds });
  }
  const run = (command) => shell({ type: "command", command }, WAIT_SECONDS);
  const editFile = ({ path, search, replace }) =>
    call("FileWriteOrEdit", {
      file_path: box.path(path),
      percentage_to_change: 1,
      text_or_search_replace_blocks: `<<<<<<< SEARCH\n${search}\n=======\n${replace}\n>>>>>>> REPLACE`,
    });
  function edit(changes, command) {
    // A block cannot hold the markers of a merge conflict.
    if (changes.some(({ search }) => search.includes("======="))) return shellWays({ run }).edit(changes, command);
    return inOrder([...changes.map((change) => () => editFile(change)), command && (() => run(command))]);
  }
  return {
    readsBeforeEditing: true,
    run,
    serve: (command) => shell({ type: "command", command, is_background: true }, GUESS_SECONDS),
    ask: (command) => shell({ type: "command", command }, GUESS_SECONDS),
    answer: (text) => shell({ type: "send_text", send_text: text }, GUESS_SECONDS),
    overview,
    read: (...paths) => (chat.thread ? call("ReadFiles", { file_paths: paths.map(box.path) }) : overview(paths)),
    readAround: (path, line) =>
      call("ReadFiles", { file_paths: [`${box.path(path)}:${line - AROUND}-${line + AROUND}`] }),
    edit,
  };
}

/** The steps on files, for any server with a shell. Each is one call, and prints no more than was asked for. */
export function shellWays({ run }) {
  const substitute = ({ path, search, replace }) =>
    `A=${quoted(search)} B=${quoted(replace)} perl -0pi -e 's/\\Q$ENV{A}\\E/$ENV{B}/' ${path}`;
  return {
    readsBeforeEditing: false,
    overview: (files) => run(`git ls-files | cut -d/ -f1-3 | uniq; cat ${files.join(" ")}`),
    read: (...paths) => run(`cat ${paths.join(" ")}`),
    readAround: (path, line) => run(`sed -n ${line - AROUND},${line + AROUND}p ${path}`),
    readFunction: (path, name) => run(`perl -0ne 'print $& if /^( *)function ${name}\\(.*?^\\1}/ms' ${path}`),
    callers: (name) => run(`git grep -n '\\b${name}('`),
    edit: (changes, command) => run([...changes.map(substitute), command].filter(Boolean).join(" && ")),
  };
}
