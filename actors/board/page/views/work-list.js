// All open work, and the latest that has closed.

import { go, workAddress } from "../core/router.js";
import { state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { firstLine, folderName, matches } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import { githubMarks, githubWords } from "../parts/github.js";
import { phase, pipelineBar, verdictBadge } from "../parts/progress.js";
import { startCommand } from "../parts/start.js";
import * as ui from "../parts/widgets.js";

const GROUPS = ["Needs you", "Under way", "Closed"];

const local = { query: "" };
const cursor = new Cursor();

function groupOf(work) {
  if (work.waiting || work.stalled) return "Needs you";
  if (work.active || work.parked_until) return "Under way";
  return ["done", "cancelled"].includes(work.phase) ? "Closed" : "Needs you";
}

export const workList = {
  title: "Work",
  keys: ["g w"],
  count: () => state.work.filter((each) => groupOf(each) !== "Closed").length,
  render,
  commands: () => [
    ...cursor.commands(),
    cursor.key && {
      keys: ["Enter"],
      label: "Open work",
      run: () => go(workAddress(cursor.key)),
      quiet: true,
    },
    ui.searchCommand,
  ],
};

function render() {
  const found = state.work.filter((each) =>
    matches(
      local.query,
      each.id,
      each.title,
      each.agent,
      each.kind,
      phase(each)[0],
      folderName(each.repository),
      ...githubWords(each),
    ),
  );
  const groups = GROUPS.map((name) => [name, found.filter((each) => groupOf(each) === name)]);
  cursor.over(groups.flatMap(([, members]) => members.map((each) => each.id)));
  const group = ([name, members]) =>
    members.length > 0 &&
    h(
      "section",
      { key: name },
      ui.groupHeading(null, name, members.length),
      h("ul", members.map(row)),
    );
  return [
    ui.toolbar(
      "Work",
      ui.searchBox("Filter work", local.query, (query) => update(local, { query })),
      ui.commandButton({ ...startCommand, look: "primary" }),
    ),
    found.length ? h(".scroll.work-list", groups.map(group)) : nothing(),
  ];
}

const nothing = () =>
  local.query
    ? ui.noMatch()
    : ui.empty(
        "work",
        "No work yet",
        "Work is an agent in a worktree of its own, driven until your checks pass. Press w, or in a repository run:",
        "devplane trust .",
        'devplane work start "fix the test"',
      );

function row(work) {
  const [text, tone, symbol] = phase(work);
  return h(
    "li",
    { key: work.id },
    h(
      "a.row",
      { href: workAddress(work.id), ...cursor.rowProps(work.id) },
      icon(symbol, tone),
      h("span.clip.state", { class: tone, title: text }, text),
      h("span.named", h("span.clip.title", firstLine(work.title)), githubMarks(work)),
      h("span.clip.quiet.project", { title: work.repository }, folderName(work.repository)),
      h("span.clip.quiet.wide-only", work.agent),
      pipelineBar(work),
      h("span.verdict", !work.active && verdictBadge(work)),
      h("span.figure", ui.cost(work.cost_usd)),
      ui.when(work.created_at),
    ),
  );
}
