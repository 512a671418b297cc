// The decision log. The daemon does the searching, so its size does not matter here.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { decisionsAddress, filter, setFilters, workAddress } from "../core/router.js";
import { state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { clock, firstLine, relative } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import * as ui from "../parts/widgets.js";

const PAGE = 100;
const MOST = 500;
const VERDICTS = {
  deny: ["Denied", "bad"],
  ask: ["Asked", "warn"],
  allow: ["Allowed", "good"],
  none: ["No rule", "quiet"],
};
const SCOPES = ["session", "work", "project", "vendor"];

const local = { visit: null, limit: PAGE, until: null, opened: null };
const cursor = new Cursor();
const remote = new Remote({ rest: 1_000 });
const ruleFiles = new Remote();

function narrow(changes) {
  update(local, { limit: PAGE, until: null });
  setFilters(changes);
}

const toggle = (id) => update(local, { opened: local.opened === id ? null : id });
const scopes = () => [...state.route.query].filter(([name]) => SCOPES.includes(name));

export const decisions = {
  title: "Decisions",
  keys: ["g d"],
  render,
  commands: () => [
    ...cursor.commands(),
    {
      keys: ["Enter"],
      label: "Show the decision in full",
      run: () => toggle(cursor.key),
      quiet: true,
    },
    ui.searchCommand,
  ],
};

function render() {
  if (local.visit !== state.visits)
    Object.assign(local, { visit: state.visits, limit: PAGE, until: null });
  const { limit, until } = local;
  const [query, verdict] = ["q", "verdict"].map(filter);
  const filters = [...scopes(), ["q", query.trim()], ["verdict", verdict], ["until", until]].filter(
    ([, value]) => value,
  );
  const { data } = remote.follow(
    `/api/decisions?${new URLSearchParams([...filters, ["limit", limit]])}`,
    state.marks.decisions,
  );
  cursor.over(data?.map((each) => each.id) ?? []);
  const choices = [["", "All"], ...Object.entries(VERDICTS).map(([name, [text]]) => [name, text])];
  return [
    ui.toolbar(
      "Decisions",
      ui.segmented("Verdict", choices, verdict, (chosen) => narrow({ verdict: chosen })),
      scopes().map(([name, value]) =>
        chip(`${name} ${name === "project" ? projectName(value) : value.slice(0, 10)}`, () =>
          narrow({ [name]: "" }),
        ),
      ),
      until && chip(`before ${clock(until)}`, () => narrow({})),
      ui.searchBox("Search the log", query, (typed) => narrow({ q: typed })),
    ),
    !data
      ? ui.pending(remote)
      : data.length
        ? list(data)
        : filters.length
          ? ui.noMatch()
          : nothing(),
  ];
}

const chip = (text, remove) =>
  h("button.button", { title: "Remove this filter", onclick: remove }, text, icon("cross"));

const nothing = () =>
  ui.empty(
    "decisions",
    "No decisions yet",
    "Every tool call of a connected agent is recorded here, with the rule that answered it.",
    "devplane connect claude",
    'devplane explain "git push --force"',
  );

function list(rows) {
  // Past the most that is drawn at once, the list starts again from its last row's moment.
  const more =
    local.limit < MOST
      ? { limit: local.limit + PAGE }
      : { limit: PAGE, until: rows.at(-1).at + 1e-6 };
  return h(
    ".scroll.decisions",
    { key: `until ${local.until}`, "aria-busy": remote.isBehind },
    h("ul", rows.map(row)),
    rows.length >= local.limit &&
      h("p.loading", ui.commandButton({ label: "Show older", run: () => update(local, more) })),
  );
}

function row(decision) {
  const { id, tool, subject, cwd, rule, reason, project, vendor, at } = decision;
  const isOpen = local.opened === id;
  const onclick = () => {
    cursor.choose(id);
    toggle(id);
  };
  return h(
    "li",
    { key: id },
    h(
      "button.row",
      { ...cursor.rowProps(id), "aria-expanded": isOpen, onclick },
      h("span.verdict", ui.badge(...VERDICTS[decision.verdict])),
      h("span.clip.title", h("span.tool", tool), h("code", firstLine(relative(subject, cwd)))),
      h(
        "span.clip.quiet.figure",
        [project && projectName(project), vendor].filter(Boolean).join(" · "),
      ),
      h("span.clip.about", rule && h("code.rule", rule), ui.withCode(reason)),
      h("time.when", clock(at)),
    ),
    isOpen && details(decision),
  );
}

function whereRuleIs(id) {
  const { data, isBehind } = ruleFiles.follow(`/api/decisions/${id}/rule`, state.marks.setup);
  if (!data || isBehind) return "…";
  if (!data.length) return "No rule file has it now: it is built in, or it was changed since.";
  return data.map(({ file, list }) => h("p", h("code", list), " in ", h("code", file)));
}

function details({
  id,
  subject,
  rule,
  rule_file: file,
  reason,
  session,
  work_id: work,
  project,
  cwd,
  call_id: call,
  late,
}) {
  const only = (name, value) =>
    value && h("a", { href: decisionsAddress({ [name]: value }) }, value);
  return h(
    ".decision",
    subject && h("pre.subject", subject),
    ui.facts([
      ["Rule", rule ? h("code", rule) : "None"],
      ["Its file then", file && h("code", file)],
      ["Its file now", rule && rule !== "person" && whereRuleIs(id)],
      ["Reason", ui.withCode(reason)],
      ["Project", only("project", project)],
      ["Folder", cwd !== project && cwd],
      ["Session", only("session", session)],
      ["Work", work && h("a", { href: workAddress(work) }, work)],
      ["Call", call && h("code", call)],
      ["Filed", late && "Late: the daemon was not listening at the time"],
    ]),
  );
}
