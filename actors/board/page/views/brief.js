// What the next agent would be told.

import { Remote } from "../core/remote.js";
import { h } from "../lib/dom.js";
import { scrollCommands } from "../parts/cursor.js";
import { badge, copyable, notice, section, withCode } from "../parts/widgets.js";

const prose = (text) => h("p.prose", withCode(text));
const part = (title, lines, show = prose) => lines.length > 0 && section(title, lines.map(show));

export class Brief {
  #remote = new Remote();

  commands = scrollCommands;

  render(work) {
    return h(".scroll.details", { tabindex: 0 }, this.#body(work));
  }

  #body(work) {
    const remote = this.#remote.follow(`/api/work/${work.id}/brief`, work.revision);
    const { data: brief, error } = remote;
    if (remote.isBehind) return h("p.loading", "Loading…");
    if (error) return h(".plan", notice("bad", prose(error)));
    const steps = brief.plan.map((step, at) => `${at + 1}. ${step}`);
    const mayHandOff = work.terminal_actions.includes("handoff");
    return h(
      ".plan.brief",
      h(".badges", badge(`Confidence ${Math.round(brief.confidence * 100)}%`, "quiet", "ring")),
      part("Goal", [brief.goal].filter(Boolean)),
      part("Next action", [brief.next_action]),
      part("Last failure", [brief.last_failure].filter(Boolean)),
      part("Approved plan", steps),
      part("Changed paths", brief.changed_paths, (path) => h("div", h("code", path))),
      part("Attempts that failed", brief.failed_attempts),
      part("Remember", brief.memory),
      part("Notes", brief.notes),
      part("Withheld", brief.withheld, ({ what, reason }) => h("p.quiet", `${what}: ${reason}`)),
      mayHandOff && section("To hand it on", copyable(`devplane work handoff ${work.id} --agent NAME`)),
    );
  }
}
