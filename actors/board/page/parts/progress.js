// How far a piece of work has come, and what it has used.

import { h } from "../lib/dom.js";
import { clock, count, dollars, duration, firstLine, whole, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge } from "./widgets.js";

const PHASES = {
  ready: ["Preparing", "accent", "running"],
  implement: ["Working", "accent", "running"],
  verify: ["Checking", "accent", "running"],
  review: ["In review", "accent", "dot"],
  human: ["Waits for you", "warn", "paused"],
  done: ["Done", "quiet", "passed"],
  failed: ["Failed", "bad", "failed"],
  cancelled: ["Cancelled", "quiet", "stopped"],
};
const OUTCOMES = {
  landed: ["Landed", "good", "landed"],
  closed: ["Done, unmerged", "quiet", "passed"],
  discarded: ["Discarded", "quiet", "failed"],
};
const STEP_ICONS = {
  done: ["passed", "good"],
  running: ["running", "accent"],
  waiting: ["paused", "warn"],
  failed: ["failed", "bad"],
  ahead: ["ring", "quiet"],
};
const METERS = [
  ["usd", "Cost", dollars],
  ["turns", "Turns", whole],
  ["seconds", "Runtime", duration],
];

/** [text, tone, icon] */
export function phase(work) {
  if (work.outcome && !work.in_queue) return OUTCOMES[work.outcome];
  if (work.waiting) return ["Asks you", "warn", "shield"];
  if (work.stalled) return ["Stalled", "warn", "clock"];
  if (work.attention === "plan_ready") return ["Plan ready", "warn", "plan"];
  if (work.attention === "held") return ["Held", "warn", "flag"];
  if (work.attention === "blocked") return ["Blocked", "warn", "question"];
  if (work.interrupted) return ["Interrupted", "warn", "paused"];
  if (work.attention === "signed_out") return ["Signed out", "warn", "paused"];
  if (work.attention === "landing_failed") return ["Could not land", "bad", "failed"];
  if (work.in_queue && work.standing === "person") return ["Cannot land", "warn", "paused"];
  if (work.in_queue) return ["Landing", "accent", "queue"];
  if (work.awaits_others) return ["Waits for others", work.active ? "quiet" : "warn", "ring"];
  if (work.queued) return ["Queued", "quiet", "clock"];
  if (work.parked_until) return [`Parked until ${clock(work.parked_until)}`, "quiet", "clock"];
  return PHASES[work.phase] ?? [words(work.phase), "quiet", "dot"];
}

export const stateName = (work) => (work.parked_until ? "Parked" : phase(work)[0]);

export function verdictBadge({ verified, stale, flags, changed, changed_files: files }) {
  if (verified === null) return badge("Confirming…");
  if (verified && !(files ?? changed.length)) return badge("Verified, no changes", "warn", "ring");
  if (verified && flags.length) return badge("Verified, flagged", "warn", "flag");
  if (verified) return badge("Verified", "good", "check");
  return stale ? badge("Stale", "warn", "warning") : badge("Unverified");
}

export const STALE = "It has changed since the checks passed. Run them again.";

/** Staleness takes the place of a reason that says it passed, and never of a failure's cause. */
export function standingWords(work) {
  const restsOnAPass = ["ready_for_review", "human_step"].includes(work.attention);
  return work.stale && restsOnAPass ? STALE : firstLine(work.holdup ?? work.reason);
}

export function specBadges(spec) {
  if (!spec) return null;
  if (!spec.fingerprint) return badge("Spec not yet counted");
  const { tasks_done: done, tasks_total: total, open_questions: questions } = spec;
  return [
    badge(
      `${done} of ${count(total, "spec task")}`,
      done < total ? "warn" : "quiet",
      done < total ? "ring" : "passed",
    ),
    questions > 0 && badge(count(questions, "open question"), "warn", "question"),
  ];
}

export const pipelineBar = ({ pipeline }) =>
  h(
    "span.pipeline-bar",
    { role: "img", "aria-label": pipeline.map((step) => `${step.name} ${step.state}`).join(", ") },
    pipeline.map((step) => h("span", { class: step.state, title: step.name })),
  );

export const pipelineSteps = ({ pipeline }) =>
  h(
    "ol.pipeline",
    { "aria-label": "Pipeline" },
    pipeline.map(({ name, state, human, agent, gate }) =>
      h(
        "li",
        {
          class: state,
          title: human ? "A person" : `${agent}${gate && `, then the gate ${gate}`}`,
        },
        icon(...STEP_ICONS[state]),
        name,
        human && icon("person", "quiet"),
        h("span.for-readers", `(${state})`),
      ),
    ),
  );

export const budgetMeters = ({ budget }) =>
  h(
    ".meters",
    METERS.map(([name, label, format]) => meter(label, budget[name], format)),
  );

function meter(label, { used, limit }, format) {
  const share = limit && used !== null ? Math.min(used / limit, 1) : 0;
  const isBlind = limit !== null && used === null;
  return h(
    ".meter",
    { title: isBlind ? "The agent has reported no cost, so this limit cannot stop it" : null },
    h("span.quiet", label),
    h("span", format(used), limit !== null && h("span.quiet", ` of ${format(limit)}`)),
    h("span.track", {
      "--share": share,
      class: isBlind ? "hatched" : share >= 1 ? "bad" : share > 0.8 ? "warn" : "accent",
    }),
  );
}

export const flagList = (flags) =>
  h(
    "ul.flags",
    flags.map(({ kind, path }) => h("li", words(kind), " ", path !== "." && h("code", path))),
  );
