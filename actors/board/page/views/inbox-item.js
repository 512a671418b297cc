// One inbox item in full. A kind that is not named here still shows its title, detail and command.

import { projectName } from "../core/projects.js";
import { decisionsAddress, workAddress } from "../core/router.js";
import { state } from "../core/state.js";
import { h } from "../lib/dom.js";
import { clock, count, firstLine, relative, words } from "../lib/format.js";
import { hasUnseen } from "../lib/unseen.js";
import { githubLine, handsBack, pullLink } from "../parts/github.js";
import { expectations, patch } from "../parts/holds.js";
import { kinLinks } from "../parts/kin.js";
import { Plan } from "../parts/plan.js";
import {
  budgetMeters,
  flagList,
  pipelineSteps,
  specBadges,
  STALE,
  verdictBadge,
} from "../parts/progress.js";
import { badge, copyable, notice, section, when, withCode } from "../parts/widgets.js";
import { isAboutPull, isPlan, pasteable } from "./inbox-answers.js";

const KINDS = new Map(
  Object.entries({
    permission: ["Permission", "shield"],
    question: ["Question", "question"],
    human_step: ["Waits for approval", "person"],
    ready_for_review: ["Ready for review", "dot"],
    plan_ready: ["Plan ready", "plan"],
    gate_failed: ["Checks failed", "failed", "bad"],
    run_failed: ["Run failed", "failed", "bad"],
    review_exhausted: ["Findings remain", "flag"],
    interrupted: ["Interrupted", "paused"],
    signed_out: ["Signed out", "paused"],
    cost_spike: ["Over budget", "spend"],
    stalled: ["Stalled", "clock"],
    conflict: ["Conflict", "work"],
    landing_failed: ["Could not land", "failed", "bad"],
    landing_waits: ["Landing waits", "paused"],
    held: ["Checks were changed", "flag"],
    blocked: ["The agent is blocked", "question"],
    base_red: ["The base is red", "failed", "bad"],
    git_changed: ["Shared git state changed", "warning"],
    lost: ["Session lost", "failed"],
    config_broken: ["Broken configuration", "warning"],
    ci_red: ["CI failed", "failed", "bad"],
    changes_requested: ["Changes requested", "flag"],
    pr_ready: ["Pull request ready", "passed", "good"],
    pr_closed: ["Pull request closed", "stopped"],
    github_blocked: ["GitHub is blocked", "warning"],
    rivals: ["Rivals", "rivals"],
    flagged: ["Verified, flagged", "flag"],
    gate_down: ["Hook down", "warning"],
  }),
);
const LEVEL_TONES = { critical: "bad", high: "warn", normal: "accent" };
const RULE_LINE = "To end this prompt, add to auto_allow: ";
const TERMINAL_LINE = "Answer it where ";
const LONG = { lines: 6, characters: 500 };

const plan = new Plan();

export function kindOf({ kind, level }) {
  const tone = LEVEL_TONES[level] ?? "accent";
  const [label, symbol, own] = KINDS.get(kind) ?? [
    words(kind),
    level === "normal" ? "dot" : "warning",
  ];
  return { label, symbol, tone: own ?? tone };
}

/** Of a session that a person started, by the name that the list of sessions has for it. */
export function sessionName({ session, work_id: work }) {
  if (!session || work) return null;
  const name = state.sessions.find((each) => each.id === session)?.name;
  return name ? firstLine(name) : session.slice(0, 8);
}

function heading(item) {
  const { label, symbol, tone } = kindOf(item);
  return h(
    ".item-about",
    badge(label, tone, symbol),
    item.project && h("span", { title: item.project }, projectName(item.project)),
    item.vendor && h("span", item.vendor),
    sessionName(item) &&
      h(
        "a.outside.clip",
        { href: decisionsAddress({ session: item.session }), title: item.session },
        `Session ${sessionName(item)}`,
      ),
    when(item.at),
    item.snoozed_until && badge(`Snoozed until ${clock(item.snoozed_until)}`, "quiet", "clock"),
  );
}

export const goneItem = (item) => [
  heading(item),
  h("h2.quiet", firstLine(item.title)),
  notice(
    "quiet",
    "This no longer needs you: it was dealt with elsewhere, or it cleared by itself.",
  ),
];

export function itemBody(item, work) {
  if (item.kind === "permission") return [heading(item), permission(item, work)];
  const top = [
    heading(item),
    h("h2", relative(item.title, item.project)),
    item.detail && h("p.prose", linked(item.detail, work?.pull_request)),
  ];
  if (item.kind === "plan_ready" && work) return [top, githubLine(work), plan.body(work)];
  const canRetry = isAboutPull(item) && work?.pull_request && work.actions.includes("retry");
  return [
    top,
    item.kind === "held" && work && expectations(work.held),
    work?.stale && notice("warn", STALE),
    canRetry &&
      handsBack(work) &&
      notice(
        "quiet",
        "Retry hands the failing checks and reviews to the agent, as untrusted text.",
      ),
    work?.flags.length > 0 &&
      notice("warn", h("strong", "Look at these first"), flagList(work.flags)),
    work &&
      h(
        ".card.standing",
        h(
          ".standing-top",
          pipelineSteps(work),
          h(".badges", kinLinks(work), specBadges(work.spec), verdictBadge(work)),
        ),
        githubLine(work),
        budgetMeters(work),
      ),
    section("In a terminal", copyable(item.command, "the command", "c")),
  ];
}

/** The detail, with the pull request's address made a link. */
function linked(detail, pull) {
  const pieces = pull?.url ? detail.split(pull.url) : [detail];
  return pieces.map((piece, at) => [at > 0 && pullLink(pull), withCode(piece)]);
}

function permission(item, work) {
  const { subject, unruled, rules, wider_rules: wider } = item;
  const isShownElsewhere = (line) =>
    (rules.length > 0 && line.startsWith(RULE_LINE)) ||
    (!item.answerable && line.startsWith(TERMINAL_LINE)) ||
    unruled.some((part) => line === `\`${part}\` has no rule`);
  const why = item.detail.split("\n").filter((line) => !isShownElsewhere(line));
  const lines = subject.split("\n").length;
  const isLong = lines > LONG.lines || subject.length > LONG.characters;
  return [
    h("h2", item.tool ? `${item.vendor} asks to use ${item.tool}` : item.title),
    work && h("p.quiet", "For ", h("a", { href: workAddress(work.id) }, firstLine(work.title))),
    !item.answerable &&
      notice(
        "quiet",
        "No hook of this session can pass an answer on, so answer it in its own terminal.",
      ),
    item.answerable &&
      isPlan(item) &&
      notice(
        "quiet",
        h("p", "A plan is approved only in a terminal."),
        copyable(`devplane decide ${item.id} allow`),
      ),
    hasUnseen(subject) &&
      notice(
        "bad",
        "This holds characters that are invisible, or that reorder text. Each is spelled out below.",
      ),
    isLong &&
      notice(
        "warn",
        `This is ${count(lines, "line")} and ${count(subject.length, "character")} long. Read to its end.`,
      ),
    subject && h("pre.subject", marked(subject, unruled)),
    unruled.length > 0 &&
      section(
        "No rule covers",
        h(
          "ul.parts",
          unruled.map((part) => h("li", h("code", part))),
        ),
      ),
    explanation(why),
    rules.length > 0 &&
      section(
        [
          "To stop being asked, add to ",
          h("code", "auto_allow"),
          " in ",
          h("code", "devplane.toml"),
        ],
        copyable(pasteable(rules), "the rule", "c"),
        wider.length > 0 && [
          h("p.quiet", "Or, for calls like it:"),
          copyable(pasteable(wider), "the wider rule"),
        ],
      ),
  ];
}

/** An edit's preview comes first in the detail, as a patch. */
function explanation(lines) {
  const end = lines[0]?.startsWith("@@ ")
    ? lines.findLastIndex((line) => /^[-+ @]/.test(line)) + 1
    : 0;
  const rest = lines.slice(end).join("\n");
  return [
    end > 0 && section("The edit", patch(lines.slice(0, end))),
    rest && section("Why it asks", h("p.prose", withCode(rest))),
  ];
}

/** The whole subject, with each part that lacks a rule picked out. */
function marked(subject, parts) {
  const pieces = [];
  let from = 0;
  for (const part of parts) {
    const at = part ? subject.indexOf(part, from) : -1;
    if (at < 0) continue;
    pieces.push(subject.slice(from, at), h("mark", part));
    from = at + part.length;
  }
  return [...pieces, subject.slice(from)];
}
