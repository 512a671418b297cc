// A message to a piece of work's agent, with the lines of the diff that it is about.

import { post } from "../core/api.js";
import { draft, dropDraft, editDraft } from "../core/drafts.js";
import { redraw } from "../core/state.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { waitsOnPlan } from "./plan.js";
import { reported } from "./toasts.js";
import { commandButton } from "./widgets.js";

const sending = new Set();

export const focusComposer = () =>
  queueMicrotask(() => document.querySelector(".composer textarea")?.focus());

export const replyCommand = { keys: ["r"], label: "Reply", run: focusComposer };

/** The lines are copied now, so a diff that changes later cannot change what is sent. */
export const attachQuote = (workId, quote) => editDraft(workId, { quote });
export const attachedQuote = (workId) => draft(workId).quote;

function message({ text, quote }) {
  if (!quote) return text;
  const lines = quote.lines.map((line) => `> ${line}`).join("\n");
  return `A review comment on ${quote.place}:\n\n${lines}\n\n${text}`;
}

function sentWords(work) {
  if (waitsOnPlan(work)) return "Sent. The agent plans again.";
  return work.active ? "Sent. The agent gets it when its turn ends." : "Sent to the agent";
}

async function send(work, around) {
  const written = draft(work.id);
  if (!written.text?.trim() || sending.has(work.id)) return;
  sending.add(work.id);
  redraw();
  const said = () =>
    reported(
      post(`/api/work/${work.id}/say`, { text: message(written), key: written.key }),
      sentWords(work),
    );
  document.querySelector("main").focus();
  if (await around(said)) dropDraft(work.id, written);
  else focusComposer();
  sending.delete(work.id);
  redraw();
}

/** `around` wraps the sending, for a view that needs to know of it. */
export function composer(work, around = (run) => run()) {
  const { text = "", quote } = draft(work.id);
  const run = () => send(work, around);
  const invitation = waitsOnPlan(work) ? "Ask for changes to the plan…" : "Reply to the agent…";
  return h(
    ".composer",
    { key: `composer ${work.id}` },
    quote &&
      h(
        ".quote",
        h("code", quote.place),
        h(
          "button.bare",
          { "aria-label": "Remove the quoted lines", onclick: () => attachQuote(work.id, null) },
          icon("cross"),
        ),
      ),
    h("textarea", {
      value: text,
      rows: Math.min(text.split("\n").length, 8),
      "aria-label": "Message to the agent",
      placeholder: quote ? "Comment on these lines…" : invitation,
      oninput: (event) => editDraft(work.id, { text: event.target.value }),
      onkeydown(event) {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        run();
      },
    }),
    commandButton({
      label: text ? "Send" : "Reply",
      keys: [text ? "Mod+Enter" : "r"],
      look: text ? "primary" : "",
      disabled: sending.has(work.id),
      run: text ? run : focusComposer,
    }),
  );
}
