// A plan and the evidence for its steps. Nothing here, or anywhere on the page, approves one.

import { Remote } from "../core/remote.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { scrollCommands } from "./cursor.js";
import { PlanText } from "./plan-text.js";
import { badge, copyable, notice, section, withCode } from "./widgets.js";

const GATES = new Map([
  [true, ["green", "good", "check"]],
  [false, ["red", "bad", "cross"]],
  [null, ["not run", "quiet", "ring"]],
]);

export const waitsOnPlan = (work) => work?.attention === "plan_ready";

export const planCommand = (work) => `devplane plan approve ${work.id}`;

export class Plan {
  #remote = new Remote();
  #text = new PlanText();

  commands() {
    return [...scrollCommands(), ...this.#text.commands()];
  }

  render(work) {
    return h(".scroll.details", { tabindex: 0 }, this.body(work));
  }

  /** The text, its hash and its steps come in one answer, so they cannot be of two revisions. */
  body(work) {
    const remote = this.#remote.follow(`/api/work/${work.id}/plan`, work.revision);
    const { data: plan, error } = remote;
    if (remote.isBehind) return h("p.loading", "Loading…");
    if (error) return h(".plan", notice("bad", h("p.prose", withCode(error))));
    const text = this.#text.render(work, plan);
    return h(
      ".plan",
      h(
        ".badges",
        plan.approved ? badge("Approved", "good", "check") : badge("Not approved", "warn", "ring"),
        h("span.quiet", `Revision ${plan.revision}, SHA-256`),
        h("code", { title: plan.sha256 }, plan.sha256.slice(0, 12)),
      ),
      waitsOnPlan(work) && nextMove(work, plan),
      plan.has_run ? [evidence(work, plan), text] : [text, evidence(work, plan)],
      plan.critique &&
        section(`Critique by ${plan.critique.agent}`, h("pre.subject", plan.critique.text)),
      plan.blind_spot && notice("quiet", h("p", `Note: ${plan.blind_spot}.`)),
    );
  }
}

const nextMove = (work, { open_questions: questions }) =>
  questions.length
    ? notice(
        "warn",
        h("strong", `It cannot be approved with ${count(questions.length, "open question")}`),
        h(
          "ul",
          questions.map((each) => h("li.prose", each)),
        ),
        h("p", "Reply with your answers, and the agent plans again. Then, in a terminal:"),
        copyable(planCommand(work)),
      )
    : notice(
        "quiet",
        h("p", "A plan is approved only in a terminal. To have it changed, reply."),
        copyable(planCommand(work)),
      );

function evidence(work, { steps, unplanned, has_run: hasRun }) {
  return [
    steps.length > 0 &&
      section(
        hasRun ? "Its steps, as the last gate saw them" : "Its steps, and what will bear on them",
        hasRun && work.stale && notice("warn", "The worktree has changed since the gates ran."),
        h(
          "ol.card.plan-steps",
          steps.map((each) => step(each, hasRun)),
        ),
        hasRun && h("p.quiet", "Neither a green gate nor a changed file proves a step done."),
      ),
    unplanned.length > 0 &&
      notice(
        "warn",
        h("strong", "Changed, but in no step"),
        h(
          "ul",
          unplanned.map((path) => h("li", h("code", path))),
        ),
      ),
  ];
}

function step({ number, text, gates, files }, hasRun) {
  const gate = ({ name, green }) => {
    const [outcome, ...look] = GATES.get(green);
    return badge(`${name} ${outcome}`, ...look);
  };
  const file = ({ path, change, before, after }) =>
    h(
      "div",
      { title: hasRun ? `${blob(before)} → ${blob(after)}` : null },
      h("code", path),
      hasRun && h("span", { class: change === "untouched" ? "warn" : "quiet" }, ` ${change}`),
    );
  return h(
    "li",
    h("span.number", number),
    h("p.prose", withCode(text)),
    h(".plan-evidence", gates.length > 0 && h(".badges", gates.map(gate)), files.map(file)),
  );
}

const blob = (name) => name?.slice(0, 10) ?? "none";
