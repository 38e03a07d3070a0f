// Small pieces that every view uses.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { visible } from "../../../text/wording.ts";
import { baseName, duration, oneLine } from "./format.ts";
import { useReview } from "./review.ts";

/** Strokes on a grid of 16. */
const ICONS = {
  command: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  input: "M2 4.5h12v7H2zM5 9h6M4.5 6.8h.01M8 6.8h.01M11.5 6.8h.01",
  edit: "m3 13 .7-3 7-7L13 5.3l-7 7zM9.3 4.4l2.3 2.3",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H6",
  refusal: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M4.2 4.2l7.6 7.6",
  hold: "M6 4v8M10 4v8",
  approval: "m3.5 8.5 3 3 6-7",
  mode: "M8 2 3 4v4c0 3 2.2 5 5 6 2.8-1 5-3 5-6V4z",
  rewind: "M2.5 3v3h3M2.8 6A5.5 5.5 0 1 1 2.6 9M8 5.5v3l2 1",
  diff: "M8 2.5v6M5 5.5h6M5 12.5h6",
  folder: "M2 4h4.5L8 5.5h6v7H2z",
  layers: "m8 2.5 6 3-6 3-6-3zM2 8.2l6 3 6-3M2 10.8l6 3 6-3",
  branch: "M5 2.5v11M11.5 4v1.5c0 3-6.5 2-6.5 5.5",
  key: "M10.5 2.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M8.3 7.7 2.5 13.5M4.5 11.5 6 13",
  eye: "M1.5 8Q4 3.5 8 3.5T14.5 8Q12 12.5 8 12.5T1.5 8M8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3",
  next: "m6 4 4 4-4 4",
  back: "M10 4 6 8l4 4",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  stop: "M4.5 4.5h7v7h-7z",
  warning: "M8 2.5 14 13H2zM8 6.5v3M8 11.3v.01",
};

export type IconName = keyof typeof ICONS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);

type Tone = "good" | "bad" | "warn" | "info";

export const Badge = ({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }) => (
  <span class={`badge ${tone ?? ""}`} title={title}>
    {children}
  </span>
);

export const Note = ({ tone, children }: { tone?: Tone; children: ComponentChildren }) => (
  <div class={`note ${tone ?? ""}`} role={tone === "bad" ? "alert" : undefined}>
    {children}
  </div>
);

/** A sentence from Belay, whose `quoted` parts are set as code. */
export const Sentence = ({ text }: { text: string }) => (
  <span class="sentence">
    {visible(text)
      .split(/`([^`\n]+)`/)
      .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
  </span>
);

export const Failure = ({ error }: { error?: string }) =>
  error ? (
    <Note tone="bad">
      <Sentence text={error} />
    </Note>
  ) : null;

/** Stands in for what has not arrived. The word fades in late, so that a quick answer does not flash it. */
export const Pending = ({ error }: { error?: string }) =>
  error ? <Failure error={error} /> : <p class="loading">Loading…</p>;

export const Empty = ({ icon, title, children }: { icon: IconName; title: string; children: ComponentChildren }) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

export function Path({ path }: { path: string }) {
  const shown = oneLine(useReview().showPath(path));
  const name = baseName(shown);
  return (
    <span class="path" title={oneLine(path)}>
      <span class="muted">{shown.slice(0, -name.length)}</span>
      {name}
    </span>
  );
}

export function Elapsed({ since }: { since: number }) {
  const [ticks, setTicks] = useState(0);
  const elapsed = Date.now() - since;
  useEffect(() => {
    const timer = setTimeout(setTicks, elapsed < 60_000 ? 1000 : 30_000, ticks + 1);
    return () => clearTimeout(timer);
  }, [ticks, since]);
  return <>{duration(elapsed)}</>;
}

/** Reports when the element comes near the view or leaves it, and once more after each change of `again`. */
export function useNearness<Target extends Element>(
  onChange: ((isNear: boolean, height: number) => void) | undefined,
  again?: unknown,
) {
  const target = useRef<Target>(null);
  useEffect(() => {
    if (!target.current || !onChange) return;
    const options = { root: target.current.closest(".scrolls"), rootMargin: "800px" };
    const observer = new IntersectionObserver((seen) => {
      for (const { isIntersecting, boundingClientRect } of seen.slice(-1))
        onChange(isIntersecting, boundingClientRect.height);
    }, options);
    observer.observe(target.current);
    return () => observer.disconnect();
  }, [Boolean(onChange), again]);
  return target;
}

/** With `shown`, the count that is in view so far, it presses itself when it is scrolled to. */
export function More({ onMore, shown, children }: { onMore(): void; shown?: number; children: ComponentChildren }) {
  const button = useNearness<HTMLButtonElement>(
    shown === undefined ? undefined : (isNear) => isNear && onMore(),
    shown,
  );
  return (
    <button type="button" class="more" ref={button} onClick={onMore}>
      {children}
    </button>
  );
}

interface ChoiceProps {
  label: string;
  options: string[];
  chosen: string;
  choose(option: string): void;
}

export const Choice = ({ label, options, chosen, choose }: ChoiceProps) => (
  <fieldset class="choice" aria-label={label}>
    {options.map((option) => (
      <button key={option} type="button" aria-pressed={option === chosen} onClick={() => choose(option)}>
        {option}
      </button>
    ))}
  </fieldset>
);
