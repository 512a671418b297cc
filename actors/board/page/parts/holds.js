// Why work is held or blocked, and what its agent said last.

import { h } from "../lib/dom.js";
import { counterparts, sideBySide, splitChanged } from "../lib/worddiff.js";
import { section, withCode } from "./widgets.js";

const LOOKS = { "+": "added", "-": "removed", "@": "hunk" };

/** A few lines of a patch, each with its mark, and with the changed words picked out. */
export function patch(lines) {
  const partners = counterparts(sideBySide(lines.map((line) => line[0] ?? " ")));
  const marked = (line, other) =>
    splitChanged(line.slice(1), other.slice(1)).map((part, at) =>
      at % 2 ? h("mark", part) : part,
    );
  return h(
    "pre.preview",
    lines.map((line, at) =>
      h(
        "div",
        { class: LOOKS[line[0]] },
        partners.has(at) ? [line[0], marked(line, lines[partners.get(at)])] : line,
      ),
    ),
  );
}

/** From the old expectation to the new, file by file. */
export const expectations = (holds) =>
  holds.map((hold) =>
    section(
      withCode(hold.detail),
      hold.failure.length > 0 && patch(hold.failure.map((line) => ` ${line}`)),
      Object.entries(hold.diffs).map(([path, diff]) => [
        h("p", h("code", path)),
        patch(diff.split("\n")),
      ]),
    ),
  );

const quoted = (heading, text) => text && section(heading, h("p.prose", text));

/** What a person should read before deciding, at the top of a piece of work. */
export function toWeigh(work) {
  const isUnsaid = !work.active && work.attention && work.last_words !== work.explanation;
  const parts = [
    quoted("The agent is blocked", work.blocked),
    quoted("The agent explains", work.explanation),
    expectations(work.held),
    isUnsaid && !work.blocked && quoted("The agent's last words", work.last_words),
  ].flat();
  const isDue = ["held", "blocked"].includes(work.attention);
  return parts.some(Boolean) && h(".to-weigh", { tabindex: 0, class: isDue && "is-due" }, parts);
}
