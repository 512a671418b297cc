// A person's words on their way to an agent: those that wait, and a hint that goes with a retry.

import { post } from "../core/api.js";
import { draft, dropDraft } from "../core/drafts.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { reported } from "./toasts.js";

const TAKES_A_HINT = ["retry", "resume"];

/** What is typed beside the button, if the move can carry it. */
export function hintFor(verb, work) {
  const written = draft(work.id);
  const isCarried = TAKES_A_HINT.includes(verb) && work.actions?.includes("say");
  if (!isCarried || !written.text?.trim()) return null;
  return { text: written.text, sent: () => dropDraft(work.id, written) };
}

const withdraw = (work, { id }) =>
  reported(post(`/api/work/${work.id}/unsay`, { message: id }), "Withdrawn");

export const queuedMessages = (work) =>
  work?.messages.length > 0 &&
  h(
    "ul.messages",
    { "aria-label": "Messages for the agent", tabindex: 0 },
    work.messages.map((each) =>
      h(
        "li",
        { key: each.id },
        icon(each.with_agent ? "running" : "clock", "quiet"),
        h("span.quiet", each.with_agent ? "With the agent" : "Queued"),
        h("span.clip.grow", { title: each.text }, each.text ?? "Its text is not stored"),
        !each.with_agent && h("button.bare", { onclick: () => withdraw(work, each) }, "Withdraw"),
      ),
    ),
  );
