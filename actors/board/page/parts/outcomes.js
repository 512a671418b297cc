// The commands that settle what becomes of work. The daemon says which of them it allows.

import { post } from "../core/api.js";
import { go, workAddress } from "../core/router.js";
import { state } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count, firstLine } from "../lib/format.js";
import { confirmFirst } from "./confirm.js";
import { flagList } from "./progress.js";
import { isViewed, writtenComments } from "./review.js";
import { reported } from "./toasts.js";
import { notice } from "./widgets.js";

const TO_REVIEW = [
  ...["ready_for_review", "held", "blocked"],
  ...["plan_ready", "human_step", "review_exhausted"],
];
const OUTCOMES = {
  land: { keys: ["L"], label: "Land", look: "primary", did: "Queued to land", asks: landing },
  unqueue: { label: "Leave the queue", did: "Out of the queue" },
  finish: { keys: ["X"], label: "Tidy up", did: "Removing its worktree", asks: tidying },
  discard: { keys: ["X"], label: "Discard", did: "Discarding", asks: discarding },
  restore: { keys: ["U"], label: "Restore", did: "Restoring" },
};

/** `files` are those of its diff, or null from a view that has not shown the latest. */
export function outcomeCommands(work, files) {
  const offered = work.outcome_actions.filter((verb) => verb !== "land" || !work.stale);
  return offered.map((verb) => {
    const { did, asks, ...command } = OUTCOMES[verb];
    // The serial is the one on screen now, so what changes behind the question is not agreed to.
    const send = () =>
      reported(
        post(`/api/work/${work.id}/${verb}`, { serial: work.serial }),
        `${did}: ${firstLine(work.title)}`,
      );
    const { label } = command;
    const question = { label, title: `${label}: ${firstLine(work.title)}`, run: send };
    const run = asks ? () => confirmFirst({ ...question, explain: () => asks(work, files) }) : send;
    return { ...command, verb, run };
  });
}

function landing(work, files) {
  const unread = files?.filter((file) => !isViewed(work.id, file)).length;
  const unsent = writtenComments(work.id).length;
  return [
    h("p", h("code", work.base_branch), " moves once the check passes with this work merged in."),
    files === null && notice("warn", "Its latest changes have not been on screen."),
    unread > 0 && h("p.quiet", `${count(unread, "file")} not marked as viewed.`),
    unsent > 0 && notice("warn", `Your review is not sent. It has ${count(unsent, "comment")}.`),
    work.flags.length > 0 && notice("warn", h("strong", "It is flagged"), flagList(work.flags)),
  ];
}

function tidying() {
  return h("p", "It has landed. This removes its worktree and branch, if nothing would be lost.");
}

function discarding() {
  return h(
    "p",
    "This removes its worktree and branch. Restore brings them back for as many days as ",
    h("code", "retention.days"),
    " says.",
  );
}

/** The next piece that waits to be read, oldest first, and round again. */
export function nextCommand(work) {
  const others = state.work
    .filter((each) => each.id !== work.id && TO_REVIEW.includes(each.attention))
    .filter((each) => !each.in_queue && !each.active && !each.outcome)
    .sort((a, b) => a.created_at - b.created_at);
  const next = others.find((each) => each.created_at >= work.created_at) ?? others[0];
  return (
    next && {
      keys: ["n"],
      label: "Next to review",
      short: `Next to review (${others.length})`,
      run: () => go(workAddress(next.id)),
    }
  );
}
