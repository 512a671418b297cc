// Why work is held or blocked, and what its agent said last.

import { h } from "../lib/dom.js";
import { section, withCode } from "./widgets.js";

const LOOKS = { "+": "added", "-": "removed", "@": "hunk" };

export const patch = (lines) =>
  h(
    "pre.preview",
    lines.map((line) => h("div", { class: LOOKS[line[0]] }, line)),
  );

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
  return parts.some(Boolean) && h(".to-weigh", { tabindex: 0 }, parts);
}
