// A message to a piece of work's agent, with the comments of its review.

import { post } from "../core/api.js";
import { draft, dropDraft, editDraft } from "../core/drafts.js";
import { workAddress } from "../core/router.js";
import { redraw } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { waitsOnPlan } from "./plan.js";
import { dropComments, reviewMessage, writtenComments } from "./review.js";
import { reported } from "./toasts.js";
import { commandButton } from "./widgets.js";

const SEND_BACK =
  "I do not accept the change to the checks. Put them back as they were, and make the code pass them.";

const sending = new Set();

export const focusComposer = () =>
  queueMicrotask(() => document.querySelector(".composer textarea")?.focus());

export const replyCommand = { keys: ["r"], label: "Reply", run: focusComposer };

/** Begins the message that turns held work's change to the checks down. */
export const sendBackCommand = (work) => ({
  keys: ["b"],
  label: "Send back",
  run() {
    if (!draft(work.id).text?.trim()) editDraft(work.id, { text: SEND_BACK });
    focusComposer();
  },
});

function invitation(work, comments) {
  if (comments.length) return "Add a word on the whole, if you like…";
  if (work.attention === "blocked") return "Answer the agent…";
  return waitsOnPlan(work) ? "Ask for changes to the plan…" : "Reply to the agent…";
}

function sentWords(work) {
  if (waitsOnPlan(work)) return "Sent. The agent plans again.";
  return work.active ? "Sent. The agent gets it when its turn ends." : "Sent to the agent";
}

async function send(work, around) {
  const [written, comments] = [draft(work.id), writtenComments(work.id)];
  const text = reviewMessage(written.text ?? "", comments);
  if (!text || sending.has(work.id)) return;
  sending.add(work.id);
  redraw();
  const said = () =>
    reported(post(`/api/work/${work.id}/say`, { text, key: written.key }), sentWords(work));
  document.querySelector("main").focus();
  if (await around(said)) {
    dropDraft(work.id, written);
    dropComments(work.id, comments);
  } else focusComposer();
  sending.delete(work.id);
  redraw();
}

/** `around` wraps the sending, for a view that needs to know of it. */
export function composer(work, around = (run) => run()) {
  const [{ text = "" }, comments] = [draft(work.id), writtenComments(work.id)];
  const isReady = Boolean(text || comments.length);
  const run = () => send(work, around);
  return h(
    ".composer",
    { key: `composer ${work.id}` },
    comments.length > 0 &&
      h(
        "a.quote.clip",
        { href: workAddress(work.id, "changes") },
        `${count(comments.length, "comment")} to send: `,
        comments.map(({ place }) => place).join("; "),
      ),
    h("textarea", {
      value: text,
      rows: Math.min(text.split("\n").length, 8),
      "aria-label": "Message to the agent",
      placeholder: invitation(work, comments),
      oninput: (event) => editDraft(work.id, { text: event.target.value }),
      onkeydown(event) {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        run();
      },
    }),
    commandButton({
      label: comments.length ? "Send the review" : text ? "Send" : "Reply",
      keys: [text ? "Mod+Enter" : isReady ? "r Mod+Enter" : "r"],
      look: isReady ? "primary" : "",
      disabled: sending.has(work.id),
      run: isReady ? run : focusComposer,
    }),
  );
}
