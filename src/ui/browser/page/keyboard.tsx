// Keyboard shortcuts, and the dialog that lists them. A shortcut presses the control that names it in `data-key`,
// so each can do only what a click could, and none allows a held call.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

const SHORTCUTS = [
  ["1 2 3", "Timeline, changes, terminals"],
  ["j k", "Next and previous entry or file"],
  ["[ ]", "Previous and next project or thread"],
  ["u", "Preview an undo of the entry"],
  ["b", "Preview an undo back to the entry"],
  ["/", "Filter files"],
  ["w", "Go to what waits for you"],
  ["t", "Type into the terminal"],
  ["Ctrl-]", "Leave the terminal"],
  ["Esc", "Close or go back"],
  ["?", "Show this list"],
] as const;

const all = (selector: string): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(selector)];

/** Moves from the item that has the focus, or else from the current one. Links are followed as well. */
function step(items: HTMLElement[], by: number): void {
  const focused = items.indexOf(document.activeElement as HTMLElement);
  const from = focused >= 0 ? focused : items.findIndex((item) => item.ariaCurrent === "true");
  const next = items[Math.max(0, from + by)];
  next?.focus({ preventScroll: true });
  if (next instanceof HTMLAnchorElement) location.replace(next.href);
  next?.scrollIntoView({ block: next instanceof HTMLAnchorElement ? "nearest" : "start" });
}

function actionFor(key: string, target: Element): (() => void) | undefined {
  const arrows = target.matches(".entry") ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const down = ({ j: 1, k: -1, ...arrows } as Record<string, number>)[key];
  if (down) return () => step(all(".entry, .changes .fold, .terminal-tabs a"), down);
  if (key === "[" || key === "]") return () => step(all(".scopes a"), key === "[" ? -1 : 1);
  const focused = ({ "/": "input[type=search]", w: ".question", t: ".screen textarea" } as Record<string, string>)[key];
  if (focused) return () => all(focused)[0]?.focus();
  const control = all("[data-key]").find(({ dataset }) => dataset.key === key);
  return control && (() => control.click());
}

export function useShortcuts(): void {
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
      if (target.matches("input, textarea, select"))
        return void (event.key === "Escape" && target.matches("input") && target.blur());
      const action = actionFor(event.key, target);
      if (action) event.preventDefault();
      action?.();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** Holds the focus while it is open, and gives it back afterwards. */
export function Dialog({ label, onClose, children }: { label: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-label={label} onClose={onClose}>
      {children}
    </dialog>
  );
}

export const ShortcutList = ({ onClose }: { onClose(): void }) => (
  <div class="panel">
    <h2>Keyboard</h2>
    <dl class="shortcuts">
      {SHORTCUTS.map(([keys, meaning]) => (
        <div key={keys}>
          <dt>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
    <footer>
      <button type="button" onClick={onClose}>
        Close
      </button>
    </footer>
  </div>
);
