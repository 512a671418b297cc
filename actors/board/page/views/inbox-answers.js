// What a person can do about one inbox item.

import { post } from "../core/api.js";
import { workById } from "../core/state.js";
import { firstLine } from "../lib/format.js";
import { moveCommand } from "../parts/moves.js";
import { planCommand } from "../parts/plan.js";
import { copy, reported } from "../parts/toasts.js";

const HOUR = 3_600;
const PULL_KINDS = ["ci_red", "changes_requested", "pr_ready", "pr_closed", "github_blocked"];

export const isAboutPull = (item) => PULL_KINDS.includes(item.kind);
export const isPlan = (item) => item.tool === "ExitPlanMode";
export const pasteable = (rules) => rules.map((rule) => JSON.stringify(rule)).join(", ");

/** Each `run` resolves to whether it worked, and takes the item off the list if so. */
export function answers(item) {
  const send = (verb, body, did) => () =>
    reported(
      post(`/api/inbox/${encodeURIComponent(item.id)}/${verb}`, body),
      `${did}: ${firstLine(item.title)}`,
    );
  const snooze = (seconds, did) => send("snooze", { seconds, kind: item.kind }, did);
  const allow = {
    keys: ["y"],
    label: "Allow once",
    look: "primary",
    run: send("answer", { answer: "allow" }, "Allowed once"),
  };
  const deny = { keys: ["n"], label: "Deny", run: send("answer", { answer: "deny" }, "Denied") };
  const sleep = [
    {
      keys: ["s"],
      label: "Snooze for an hour",
      short: "Snooze",
      run: snooze(HOUR, "Snoozed for an hour"),
    },
    {
      keys: ["S"],
      label: "Snooze for a day",
      noButton: true,
      run: snooze(24 * HOUR, "Snoozed for a day"),
    },
  ];
  const wake = [{ keys: ["s"], label: "Wake", run: snooze(0, "Awake") }];
  return [
    ...(item.answerable ? [...(isPlan(item) ? [] : [allow]), deny] : moves(item)),
    ...(item.snoozed_until ? wake : sleep),
  ];
}

function moves(item) {
  const work = workById(item.work_id);
  if (!item.work_id) return [];
  if (isAboutPull(item))
    return work?.actions.includes("retry") ? [moveCommand("retry", work)] : [];
  // Only the item that the work itself rests on speaks for it: a conflict approves nothing.
  const own = work?.attention === item.kind ? work.actions : [];
  const isNamed = (verb) => item.command.startsWith(`devplane work ${verb} `);
  const goOn =
    ["retry", "resume"].find(isNamed) ?? ["retry", "resume"].find((verb) => own.includes(verb));
  const subject = work ?? { id: item.work_id, title: item.title };
  const verify = own.includes("verify") && work.stale && "verify";
  return [own.includes("approve") && "approve", verify, goOn]
    .filter(Boolean)
    .map((verb) => moveCommand(verb, subject));
}

/** A plan's item shows the command that approves it, which itself shows the plan first. */
const commandOf = (item) =>
  item.kind === "plan_ready" ? planCommand({ id: item.work_id }) : item.command;

export const copyCommand = (item) =>
  item.rules.length
    ? { keys: ["c"], label: "Copy the rule", run: () => copy(pasteable(item.rules), "the rule") }
    : { keys: ["c"], label: "Copy the command", run: () => copy(commandOf(item), "the command") };
