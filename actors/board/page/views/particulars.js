// Where a piece of work lives, and how to keep it.

import { projectName } from "../core/projects.js";
import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { scrollCommands } from "../parts/cursor.js";
import { copyable, facts, outsideLink, section } from "../parts/widgets.js";

export function particulars(work) {
  const { issue, pull_request: pull } = work;
  const may = (move) => work.terminal_actions.includes(move);
  const hasLanded = work.outcome === "landed" || (pull?.state === "merged" && !work.unpublished);
  const mayMerge = may("land") && !work.in_queue && !hasLanded && pull?.state !== "open"; // GitHub merges those
  // A plain merge would let stale work or a secret in, and run whatever hooks the agent wrote.
  const merge = `devplane work land ${work.id}`;
  const finish = `devplane work finish ${work.id}`;
  return [
    section(
      "About",
      facts([
        ["Project", h("span", { title: work.repository }, projectName(work.repository))],
        ["Agent", work.agent],
        ["Kind", work.kind],
        ["Started", clock(work.created_at)],
        ["Issue", issue && outsideLink(issue.url, `#${issue.number} ${issue.title}`)],
        ["Spec", work.spec && h("code", work.spec.path)],
        ["Base", h("code", `${work.base_branch} ${work.base_commit.slice(0, 7)}`)],
        ["Commit", work.commit && h("code", work.commit.slice(0, 7))],
      ]),
    ),
    !work.removed && section("Branch", copyable(work.branch, "the branch")),
    mayMerge && section("To keep it", copyable(merge)),
    may("finish") && !work.removed && hasLanded && section("To tidy up", copyable(finish)),
  ];
}

/** The tab that has in full what the heading clips, and what a narrow window has no side for. */
export const details = {
  commands: scrollCommands,
  render: (work) =>
    h(
      ".scroll.details",
      { tabindex: 0 },
      section("Task", h("p.prose", work.title)),
      work.reason && section("Where it stands", h("p.prose", work.reason)),
      work.refused.length > 0 &&
        section(
          "Refused while it ran",
          work.refused.map(({ tool, subject, reason }) =>
            h("p.prose", h("code", `${tool} ${subject}`), ` ${reason}`),
          ),
        ),
      !work.removed && section("Worktree", copyable(work.worktree, "the path")),
      h(".narrow-only", particulars(work)),
    ),
};
