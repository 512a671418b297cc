// A piece of work as one row of a list.

import { projectName } from "../core/projects.js";
import { workAddress } from "../core/router.js";
import { h } from "../lib/dom.js";
import { firstLine } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { githubMarks } from "./github.js";
import { phase, pipelineBar, verdictBadge } from "./progress.js";
import { cost, when } from "./widgets.js";

export const workCells = (work) => {
  const [text, tone, symbol] = phase(work);
  return [
    icon(symbol, tone),
    h("span.clip.state", { class: tone, title: text }, text),
    h(
      "span.named",
      work.task && h("span.number", work.task),
      h("span.clip.title", firstLine(work.title)),
      work.rivals.length > 0 && h("span.number.clip.rival", `rival · ${work.agent}`),
      githubMarks(work),
    ),
    h("span.clip.quiet.project", { title: work.repository }, projectName(work.repository)),
    h("span.clip.quiet.wide-only", work.agent),
    pipelineBar(work),
    h("span.verdict", !work.active && work.outcome !== "discarded" && verdictBadge(work)),
    h("span.figure", cost(work.cost_usd)),
    when(work.created_at),
  ];
};

export const workRow = (work, cursor, cells = workCells(work)) =>
  h(
    "li",
    { key: work.id },
    h("a.row.work-row", { href: workAddress(work.id), ...cursor.rowProps(work.id) }, cells),
  );
