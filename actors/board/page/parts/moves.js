// The commands that move a piece of work on.

import { post } from "../core/api.js";
import { firstLine } from "../lib/format.js";
import { handsBack } from "./github.js";
import { hintFor } from "./messages.js";
import { reported, toast } from "./toasts.js";

const MOVES = {
  approve: { keys: ["y"], label: "Approve", look: "primary", did: "Approved" },
  retry: { keys: ["t"], label: "Retry", did: "Trying again" },
  resume: { keys: ["t"], label: "Resume", did: "Resumed" },
  verify: { keys: ["v"], label: "Run the checks", did: "Checking" },
  cancel: { label: "Cancel work", did: "Cancelled, with its worktree kept" },
};

export const MOVE_VERBS = Object.keys(MOVES);

/** It carries the serial that was on screen, so the daemon refuses it if the work has moved on. */
export function moveCommand(verb, work) {
  const { did, ...command } = { ...MOVES[verb], ...wording(verb, work) };
  const hint = hintFor(verb, work);
  const run = () =>
    reported(
      post(`/api/work/${work.id}/${verb}`, { serial: work.serial, hint: hint?.text }).then(
        hint?.sent,
      ),
      `${did}: ${firstLine(work.title)}`,
    );
  return { ...command, run, ...(hint && { label: `${command.label} with your hint` }) };
}

/** Says what the move does to this work, where the bare verb would mislead. */
function wording(verb, work) {
  const { attention, pull_request: pull } = work;
  const isThrough = ["ready_for_review", "human_step"].includes(attention);
  if (verb === "approve") {
    if (attention === "review_exhausted") return { label: "Approve anyway" };
    if (attention === "held") return { label: "Accept the change", did: "Accepted" };
    const beside = work.outcome_actions?.includes("land") && !pull ? { look: "" } : {}; // Land leads
    if (attention !== "ready_for_review") return beside;
    if (!pull) return { label: "Mark done", ...beside };
    return { label: work.unpublished ? "Mark done, unpushed" : "Mark done, unmerged", look: "" };
  }
  if (verb !== "retry" || !pull || !isThrough) return {};
  if (handsBack(work)) return { look: "primary", did: "Handed back to the agent" };
  return pull.trouble ? { look: "primary" } : { label: "Look again", did: "Looking at GitHub" };
}

export const tooSoon = (command) => ({
  ...command,
  disabled: true,
  run: () =>
    toast("Nothing was sent, in case that was not meant for this. Press it again.", "warn"),
});
