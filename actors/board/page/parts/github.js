// A piece of work's issue and pull request. Their text and addresses are anybody's.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { badge, notice, outsideLink, withCode } from "./widgets.js";

const STATES = { open: "accent", merged: "good", closed: "bad" };
const CHECKS = {
  pending: ["CI running", "quiet", "clock"],
  passed: ["CI passed", "good", "check"],
  failed: ["CI failed", "bad", "cross"],
};
const REVIEWS = {
  required: ["Needs a review", "quiet", "person"],
  approved: ["Review approved", "good", "check"],
  changes_requested: ["Changes requested", "warn", "flag"],
};

export const pullLink = ({ url, number }) => outsideLink(url, `PR #${number}`);

/** Whether a retry gives the agent a turn. Otherwise it only has Devplane try GitHub now. */
export const handsBack = ({ pull_request: pull, unpublished }) =>
  !unpublished &&
  pull.state === "open" &&
  (pull.checks === "failed" || pull.review === "changes_requested");

/** [text, tone, icon] for each fact. Checks and reviews of an earlier round are left out. */
function standing({ pull_request: pull, unpublished }) {
  const isOpen = pull.state === "open";
  const isCurrent = isOpen && !unpublished;
  return [
    pull.number
      ? [isOpen && pull.draft ? "Draft" : words(pull.state), STATES[pull.state], "work"]
      : ["No pull request", "quiet", "work"],
    pull.number && unpublished && ["Lacks the last round", "warn", "clock"],
    isCurrent && CHECKS[pull.checks],
    isCurrent && REVIEWS[pull.review],
    isOpen && pull.conflicts && ["Conflicts", "warn", "warning"],
    pull.trouble && ["GitHub is blocked", "bad", "warning"],
  ].filter(Boolean);
}

/** For a row of the list: the numbers, with the look of whatever matters most. */
export function githubMarks(work) {
  const { issue, pull_request: pull } = work;
  const facts = pull ? standing(work) : [];
  const toned = (tone) => facts.find((each) => each[1] === tone);
  const [text, tone, symbol] = toned("bad") ?? toned("warn") ?? facts[1] ?? facts[0] ?? [];
  return [
    issue && h("span.number", { title: issue.title }, `#${issue.number}`),
    pull &&
      h(
        "span.pull-mark",
        { title: facts.map(([each]) => each).join(", ") },
        badge(pull.number ? [`PR #${pull.number}`, said(text)] : "Not pushed", tone, symbol),
      ),
  ];
}

const said = (text) => h("span.for-readers", `, ${text}`);

export const githubWords = (work) => [
  work.issue ? `issue #${work.issue.number}` : "",
  ...(work.pull_request ? standing(work).map(([text]) => text) : []),
  work.pull_request?.number ? `PR #${work.pull_request.number}` : "",
];

export function githubLine(work) {
  const { issue, pull_request: pull } = work;
  return (
    (issue || pull) &&
    h(
      ".badges.github",
      issue && outsideLink(issue.url, `Issue #${issue.number}`),
      pull?.number && pullLink(pull),
      pull && standing(work).map((each) => badge(...each)),
    )
  );
}

/** Why the pull request is not as it should be. */
export function githubTrouble({ pull_request: pull, unpublished, active }) {
  if (!pull || active) return null;
  const isRed = pull.state === "open" && !unpublished && pull.checks === "failed";
  const reasons = [
    pull.trouble && pull.detail && withCode(pull.detail),
    pull.withheld && ["Not pushed, because ", withCode(pull.withheld)],
    isRed && `Failing: ${pull.failing.join(", ")}`,
  ].filter(Boolean);
  return (
    reasons.length > 0 &&
    h(
      ".github-trouble",
      { tabindex: 0 },
      notice(
        pull.trouble || isRed ? "bad" : "warn",
        reasons.map((each) => h("p.prose", each)),
      ),
    )
  );
}
