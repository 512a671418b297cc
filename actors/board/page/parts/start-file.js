// The part of the form that is about a task file, with what a run of it would start.

import { post } from "../core/api.js";
import { Remote } from "../core/remote.js";
import { h } from "../lib/dom.js";
import { count, firstLine } from "../lib/format.js";
import { chosen, typed } from "./start-fields.js";
import { notice, withCode } from "./widgets.js";

const USUAL_FILE = "tasks.md";
const MOST_SHOWN = 200;
const MOST_NAMED = 8;

export const newPreview = () =>
  new Remote({ load: (asked) => post("/api/runs", JSON.parse(asked)) });

const whichTasks = ({ file, by, order, only }) => ({
  file: file?.trim() || USUAL_FILE,
  by,
  order,
  only,
});

export const runChoices = (written) => ({
  ...whichTasks(written),
  jobs: written.jobs ? Number(written.jobs) : undefined,
  budget_usd: written.budget_usd ? Number(written.budget_usd) : undefined,
  until: written.until ? new Date(written.until).getTime() / 1000 : undefined,
});

export const fileFields = () => [
  typed("File", "file", USUAL_FILE, { autofocus: true }),
  chosen("A piece for each", "by", [
    ["task", "Box"],
    ["section", "Heading"],
  ]),
  chosen("Order", "order", [
    ["", "As its format means"],
    ["parallel", "Side by side"],
    ["serial", "One after another"],
  ]),
];

export const boundFields = () => [
  typed("Only", "only", "T2,T5-T8"),
  typed("At once", "jobs", "20", { type: "number", min: 1 }),
  typed("Budget in dollars", "budget_usd", "No limit", { type: "number", min: 0, step: "any" }),
  typed("Stop at", "until", "", { type: "datetime-local" }),
];

const someOf = (names) =>
  names.slice(0, MOST_NAMED).join(", ") +
  (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");

export function preview(remote, repository, written) {
  const asked = { repository, ...whichTasks(written), dry_run: true };
  const { data, error } = remote.follow(JSON.stringify(asked));
  if (!data)
    return error ? notice("quiet", h("p.prose", withCode(error))) : h("p.loading", "Reading…");
  const row = ({ id, title, after }) =>
    h(
      "li",
      h("span.number", id),
      h("span.clip.grow", firstLine(title)),
      after.length > 0 && h("span.number.clip", `after ${someOf(after)}`),
    );
  return h(
    ".task-preview.card",
    { tabindex: 0, role: "group", "aria-label": "What it would start" },
    h("p", h("strong", `It would start ${count(data.tasks.length, "task")}`)),
    Object.entries(data.left_out).map(([why, names]) =>
      h("p.quiet", `Not started (${why}): ${someOf(names)}`),
    ),
    data.unmet.map((each) => h("p.warn", `${each}, which is left out`)),
    h("ol", data.tasks.slice(0, MOST_SHOWN).map(row)),
    data.tasks.length > MOST_SHOWN && h("p.quiet", `and ${data.tasks.length - MOST_SHOWN} more`),
  );
}
