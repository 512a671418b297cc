// All open work, and the latest that has closed.

import { filter, go, setFilters, workAddress } from "../core/router.js";
import { state } from "../core/state.js";
import { h, textOf } from "../lib/dom.js";
import { matches } from "../lib/format.js";
import { Cursor } from "../parts/cursor.js";
import { githubWords } from "../parts/github.js";
import { stateName } from "../parts/progress.js";
import { startCommand } from "../parts/start.js";
import * as ui from "../parts/widgets.js";
import { workCells, workRow } from "../parts/work-row.js";

const GROUPS = { person: "Needs you", going: "Under way", closed: "Closed" };

const cursor = new Cursor();

/** Whoever holds up a running agent comes first, and then whatever has gone wrong. */
function urgency(work) {
  if (work.standing === "going") return work.active && !work.queued ? 0 : 1;
  if (work.standing === "closed" || work.waiting) return 0;
  if (work.awaits_others) return 3; // which goes on once what it waits for is mended
  return ["ready_for_review", "human_step"].includes(work.attention) && !work.in_queue ? 2 : 1;
}

function narrow(changes) {
  cursor.key = null;
  setFilters(changes);
}

export const workList = {
  title: "Work",
  keys: ["g w"],
  count: () => state.work.filter((each) => each.standing !== "closed").length,
  render,
  commands: () => [
    ...cursor.commands(),
    cursor.key && {
      keys: ["Enter"],
      label: "Open work",
      run: () => go(workAddress(cursor.key)),
      quiet: true,
    },
    ...[["", "All"], ...Object.entries(GROUPS)].map(([show, name], at) => ({
      keys: [String(at + 1)],
      label: `Show work: ${name}`,
      run: () => narrow({ show, state: "" }),
    })),
    ui.searchCommand,
  ],
};

function render() {
  const [query, show, wanted] = ["q", "show", "state"].map(filter);
  const shown = state.work.filter((each) => !show || each.standing === show);
  const found = shown
    .filter((each) => !wanted || stateName(each) === wanted)
    .map((work) => ({ work, cells: workCells(work) }))
    .filter(({ work, cells }) => !query || isFound(query, work, cells))
    .sort((one, other) => urgency(one.work) - urgency(other.work));
  const groups = Object.keys(GROUPS).map((name) => [
    name,
    found.filter(({ work }) => work.standing === name),
  ]);
  cursor.over(groups.flatMap(([, members]) => members.map(({ work }) => work.id)));
  const group = ([name, members]) =>
    members.length > 0 &&
    h(
      "section",
      { key: name },
      ui.groupHeading(null, GROUPS[name], members.length),
      h(
        "ul",
        members.map(({ work, cells }) => workRow(work, cursor, cells)),
      ),
    );
  return [
    ui.toolbar(
      "Work",
      ui.segmented("Show", [["", "All"], ...Object.entries(GROUPS)], show, (chosen) =>
        narrow({ show: chosen, state: "" }),
      ),
      stateFilter(shown, wanted),
      ui.searchBox("Filter work", query, (q) => setFilters({ q })),
      ui.commandButton({ ...startCommand, look: "primary" }),
    ),
    found.length ? h(".scroll.work-list", groups.map(group)) : nothing(),
  ];
}

const isFound = (query, work, cells) =>
  matches(query, textOf(cells), work.id, work.title, work.kind, ...githubWords(work));

function stateFilter(shown, wanted) {
  const states = Map.groupBy(shown, stateName);
  if (wanted && !states.has(wanted)) states.set(wanted, []);
  const choices = [...states].map(([name, members]) => [name, `${name} (${members.length})`]);
  return ui.select(
    { class: wanted ? "picker is-set" : "picker", "aria-label": "State" },
    [["", "Any state"], ...choices.sort()],
    wanted,
    (chosen) => narrow({ state: chosen }),
  );
}

const nothing = () =>
  state.work.length
    ? ui.noMatch()
    : ui.empty(
        "work",
        "No work yet",
        "Work is an agent in a worktree of its own, driven until your checks pass. Press w, or in a repository run:",
        "devplane trust .",
        'devplane work start "fix the test"',
      );
