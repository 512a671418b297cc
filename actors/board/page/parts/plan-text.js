// A plan's text, or what has changed in it since an earlier revision.

import { Remote } from "../core/remote.js";
import { update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { structuredPatch } from "../vendor/jsdiff.js";
import { DiffLines } from "./diff-lines.js";
import { lookedBefore } from "./review.js";
import { pending, section, segmented } from "./widgets.js";

export class PlanText {
  wantsNews = false;
  #since = 0;
  #remote = new Remote();
  #drawn = null;

  commands() {
    const run = () => update(this, { wantsNews: !this.wantsNews });
    return [this.#since > 0 && { keys: ["s"], label: "What is new, or the whole plan", run }];
  }

  render(work, plan) {
    const looked = lookedBefore(work.id, "plan", plan.revision);
    this.#since = looked ?? plan.revision - 1;
    const choices = [
      [false, "The whole plan"],
      [true, looked ? "Since I last looked" : `Since revision ${this.#since}`],
    ];
    const choose = (wantsNews) => update(this, { wantsNews });
    return section(
      "The plan",
      this.#since > 0 && segmented("Which text", choices, this.wantsNews, choose),
      this.#since > 0 && this.wantsNews
        ? this.#news(work, plan)
        : h("pre.subject.plan-text", plan.text),
    );
  }

  #news(work, plan) {
    const remote = this.#remote.follow(
      `/api/work/${work.id}/plan?since=${this.#since}`,
      plan.sha256,
    );
    if (remote.isBehind || remote.data?.sha256 !== plan.sha256) return pending(remote);
    if (this.#drawn?.of !== remote.data) {
      const lines = compared(remote.data.earlier_text, remote.data.text);
      this.#drawn = { of: remote.data, diff: new DiffLines("", lines) };
    }
    const { diff } = this.#drawn;
    return diff.lines.length
      ? h(".file.plan-news", diff.render())
      : h("p.quiet", "Nothing is new.");
  }
}

function compared(before, after) {
  const { hunks } = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", { context: 2 });
  return hunks.flatMap(({ oldStart: old, newStart: fresh, lines }) => [
    ["@", null, null, `From line ${fresh}`],
    ...lines.map((line) => [
      line[0],
      line[0] === "+" ? null : old++,
      line[0] === "-" ? null : fresh++,
      line.slice(1),
    ]),
  ]);
}
