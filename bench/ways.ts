// How each server does the steps that work is made of, in as few calls as its tools allow. A step gives the text that
// a model would see, and throws on an error reply. A server lacks the steps that it has no tool for.
//
//   run(command)                 to its end
//   test(command)                to its end, showing why it failed
//   rewrite(command)             to its end, showing how many files it changed
//   merge(branch)                up to its conflicts, and showing them
//   serve(command, ready)        left running, until its output matches; output() is what it has printed since
//   ask(command), answer(text)   up to the next question
//   overview(files)              the layout of the workspace, and these files
//   read(...paths), readAround(path, line), readFunction(path, name), readNotebook(path), readSheet(path, name)
//   search(pattern, path)        the matching lines of one file or PDF
//   locate({ words, pattern, wanted }, folder)   the files that have to do with a subject
//   callers(name), references(name), definition(name, path)
//   edit(changes, command)       a { path, search, replace } for each change; then the command, if there is one
//   rename(path, symbol, name, command), move(path, to, command), undo(reply)
import assert from "node:assert/strict";
import { shellQuoted } from "../src/text/shell-quote.ts";

const WAIT_SECONDS = 50;
/** The commands for which a model would not trust a default wait. */
const SLOW = /\btsc\b/;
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
  let bg_command_id = "";
  /** A model that is told of a command still running waits again, at the cost of a call. */
  async function toEnd(tool, args) {
    let text = await call(tool, args);
    for (let last = text; /^status = still running$/m.test(last); text += `\n${last}`)
      last = await call("BashCommand", { status_check: true, wait_for_seconds: WAIT_SECONDS });
    return text;
  }
  const run = (command) =>
    toEnd("BashCommand", { command, wait_for_seconds: SLOW.test(command) ? WAIT_SECONDS : undefined });
  const read = (...file_paths) => call("ReadFiles", { file_paths });
  const editFiles = (files, verify_command) => toEnd("EditFiles", { files, verify_command });
  return {
    run,
    // The tool's description says that changed files are listed, and that a failure comes with its source or conflicts.
    test: run,
    rewrite: run,
    merge: (branch) => run(`git merge ${branch}`),
    async serve(command, ready) {
      const text = await call("BashCommand", { command, is_background: true, wait_for: ready.source });
      [, bg_command_id] = /^bg_command_id = (.+)/m.exec(text);
      return text;
    },
    output: () => call("BashCommand", { bg_command_id }),
    ask: run,
    answer: (send_text) => call("BashCommand", { send_text }),
    overview: (initial_files_to_read) => call("Initialize", { initial_files_to_read }),
    read,
    readAround: (path, line) => read(`${path}:${line - AROUND}-${line + AROUND}`),
    // On a busy machine the parser runs out of time. A model then turns to the shell, and both calls count.
    readFunction: (path, name) =>
      read(`${path}#${name}`).catch((error) => {
        assert.match(error.message, /not parsed/);
        return shellWays({ run }).readFunction(path, name);
      }),
    readNotebook: read,
    readSheet: (path, name) => read(`${path}#${name}`),
    search: (pattern, path) => call("Search", { pattern, path }),
    // While files are still being parsed, a model asks again if it does not see what it looks for.
    async locate({ words, wanted }, path) {
      for (;;) {
        const text = await call("CodeMap", { query: words, path });
        if (text.includes(wanted) || !/^pending = /m.test(text)) return text;
      }
    },
    callers: (name) => call("CodeMap", { operation: "callers", name }),
    references: (name) => call("CodeMap", { name }),
    definition: (name, path) => call("CodeMap", { operation: "definition", name, path }),
    edit: (changes, command) =>
      editFiles(
        changes.map(({ path, ...change }) => ({ file_path: path, ...change })),
        command,
      ),
    rename: (file_path, symbol, new_name, command) => editFiles([{ file_path, symbol, new_name }], command),
    move: (file_path, to, command) => editFiles([{ file_path, to, update_imports: true }], command),
    undo: (reply) => call("EditFiles", { undo_id: /^undo_id = (.+)/m.exec(reply)[1] }),
  };
}

export function commanderWays(chat, box) {
  const call = caller(chat);
  let [pid, served] = [0, 0];
  async function start(command, seconds) {
    const text = await call("start_process", { command, timeout_ms: seconds * 1000 });
    pid = Number(/PID (\d+)/.exec(text)[1]);
    return text;
  }
  const run = (command) => start(command, 2 * WAIT_SECONDS);
  const read = (...paths) =>
    paths.length > 1
      ? call("read_multiple_files", { paths: paths.map(box.path) })
      : call("read_file", { path: box.path(paths[0]) });
  const editBlock = ({ path, search, replace }) =>
    call("edit_block", { file_path: box.path(path), old_string: search, new_string: replace });
  return {
    run,
    async serve(command) {
      const text = await start(command, GUESS_SECONDS);
      served = pid;
      return text;
    },
    output: () => call("read_process_output", { pid: served }),
    ask: (command) => start(command, GUESS_SECONDS),
    answer: (input) => call("interact_with_process", { pid, input, timeout_ms: GUESS_SECONDS * 1000 }),
    overview: (files) => inOrder([() => call("list_directory", { path: box.ws, depth: 3 }), () => read(...files)]),
    read,
    // In a PDF it counts pages, not the lines that `pdftotext` gave.
    readAround: (path, line) =>
      path.endsWith(".pdf")
        ? shellWays({ run }).readAround(path, line)
        : call("read_file", { path: box.path(path), offset: line - AROUND - 1, length: 2 * AROUND + 1 }),
    readSheet: (path, sheet) => call("read_file", { path: box.path(path), sheet }),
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
  /** Its blocks match whole lines, of a file that has been read. */
  const editLines = ({ path, search, replace }) => {
    const line = box
      .get(path)
      .split("\n")
      .find((one) => one.includes(search));
    return editFile({ path, search: line, replace: line.replace(search, replace) });
  };
  let bg_command_id = "";
  const edit = (changes, command) =>
    inOrder([...changes.map((change) => () => editLines(change)), command && (() => run(command))]);
  return {
    readsBeforeEditing: true,
    run,
    async serve(command) {
      const text = await shell({ type: "command", command, is_background: true }, GUESS_SECONDS);
      [, bg_command_id] = /bg_command_id ?= ?(\S+)/.exec(text);
      return text;
    },
    output: () => shell({ type: "status_check", status_check: true, bg_command_id }, GUESS_SECONDS),
    ask: (command) => shell({ type: "command", command }, GUESS_SECONDS),
    answer: (text) => shell({ type: "send_text", send_text: text }, GUESS_SECONDS),
    overview,
    read: (...paths) => (chat.thread ? call("ReadFiles", { file_paths: paths.map(box.path) }) : overview(paths)),
    readAround: (path, line) =>
      call("ReadFiles", { file_paths: [`${box.path(path)}:${line - AROUND}-${line + AROUND}`] }),
    edit,
  };
}

/**
 * The same steps by commands, for any server with a shell, as a model that knows the shell well would write them. Each
 * is one call, and prints no more than was asked for.
 */
export function shellWays({ run, serve, ask, answer, output, rewrite }) {
  const substitute = ({ path, search, replace }) =>
    `sed -i ${shellQuoted(`s/${search.replace(/[[\].*/]/g, "\\$&")}/${replace.replace(/[&/]/g, "\\$&")}/`)} ${path}`;
  const textOf = (path) => (path.endsWith(".pdf") ? `pdftotext ${path} - | ` : "");
  const filtered = (path, filter) => run(textOf(path) ? textOf(path) + filter : `${filter} ${path}`);
  return {
    ...{ run, serve, ask, answer, output },
    editsByShell: true,
    readsBeforeEditing: false,
    test: (command) => run(`${command} 2>&1 | tail -20`),
    rewrite: rewrite ?? ((command) => run(`${command} && git diff --shortstat`)),
    merge: (branch) => run(`git merge ${branch} || git diff`),
    overview: (files) => run(`git ls-files | cut -d/ -f1-3 | uniq; cat ${files.join(" ")}`),
    read: (...paths) => run(`cat ${paths.join(" ")}`),
    readAround: (path, line) => filtered(path, `sed -n ${line - AROUND},${line + AROUND}p`),
    readFunction: (path, name) => run(`perl -0ne 'print $& if /^( *)function ${name}\\(.*?^\\1}/ms' ${path}`),
    readNotebook: (path) => run(`jq -r '.cells[] | (.source | add), .outputs[]?.evalue // empty' ${path}`),
    search: (pattern, path) => filtered(path, `grep -n ${pattern}`),
    locate: ({ pattern }, folder) => run(`git grep -ciE '${pattern}' ${folder}`),
    callers: (name) => run(`git grep -n '\\b${name}('`),
    references: (name) => run(`git grep -nw ${name}`),
    edit: (changes, command) => run([...changes.map(substitute), command].filter(Boolean).join(" && ")),
  };
}
