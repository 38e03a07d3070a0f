export interface Prompt {
  name: string;
  description: string;
  text: string;
}

const KNOWLEDGE_TRANSFER = `Hand this task over to a new chat, which will know nothing of this one. Call ContextSave once.

id: a few words that name the task, joined by hyphens. If this chat resumed a task, keep its id.

description: Markdown, with these sections. Its first sentence is what a list of tasks shows.
# Goal: what is to be achieved, and how to tell that it is done.
# Instructions: everything that I asked for or ruled out, in my own words where they matter.
# Done: what is finished and how it was checked; decisions taken or the plan agreed, with reasons.
# Open: what is left, next step first. Quote errors exactly, with the command that gave them, and say what was tried in vain.
# Commands: how to build, run and test, as far as you know.
Leave out secrets. The workspace, the mode, and git's branch, status and diff are saved for you.

relevant_file_globs: the files needed to carry on, the most important first.

Then stop, and tell me the id, the saved path, and that in a new chat I can say: Resume the Belay task <id>.`;

export const PROMPTS: Prompt[] = [
  {
    name: "KnowledgeTransfer",
    description: "Save the current task so that a new chat can resume it.",
    text: KNOWLEDGE_TRANSFER,
  },
];
