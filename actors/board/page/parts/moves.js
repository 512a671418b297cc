// The commands that move a piece of work on.

import { post } from "../core/api.js";
import { firstLine } from "../lib/format.js";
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
export function moveCommand(verb, { id, title, serial, attention }) {
  const { did, ...command } = MOVES[verb];
  const run = () =>
    reported(post(`/api/work/${id}/${verb}`, { serial }), `${did}: ${firstLine(title)}`);
  if (verb !== "approve") return { ...command, run };
  const labels = { ready_for_review: "Mark done", review_exhausted: "Approve anyway" };
  return { ...command, label: labels[attention] ?? command.label, run };
}

export const tooSoon = (command) => ({
  ...command,
  disabled: true,
  run: () =>
    toast("Nothing was sent, in case that was not meant for this. Press it again.", "warn"),
});
