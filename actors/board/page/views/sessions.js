// Every agent's sessions, by project.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { decisionsAddress, filter, go, setFilters, workAddress } from "../core/router.js";
import { state } from "../core/state.js";
import { h, textOf } from "../lib/dom.js";
import { compact, count, firstLine, matches, whole, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import * as ui from "../parts/widgets.js";

const MOST = 500;
const LOOKS = {
  waiting: ["paused", "warn"],
  lost: ["failed", "bad"],
  failed: ["failed", "bad"],
  working: ["running", "accent"],
  idle: ["ring", "quiet"],
  unknown: ["question", "quiet"],
  ended: ["stopped", "quiet"],
};

const local = { listed: [] };
const cursor = new Cursor();
const stored = new Remote({ rest: 2_000 });

const showsAll = () => filter("show") === "all";
const showAll = (wanted) => setFilters({ show: wanted && "all" });

const address = ({ id, work_id }) =>
  work_id ? workAddress(work_id) : decisionsAddress({ session: id });

function open() {
  const chosen = local.listed.find((each) => each.id === cursor.key);
  if (chosen) go(address(chosen));
}

export const sessions = {
  title: "Sessions",
  keys: ["g s"],
  count: () => state.sessions.filter((each) => !each.quiet).length,
  render,
  commands: () => [
    ...cursor.commands(),
    { keys: ["Enter"], label: "Open the session", run: open, quiet: true },
    ui.searchCommand,
    {
      label: "Show or hide ended sessions",
      run: () => showAll(!showsAll()),
    },
  ],
};

function known() {
  if (!showsAll()) return state.sessions;
  const live = new Set(state.sessions.map((each) => each.id));
  const all = stored.follow("/api/sessions", state.marks.spend).data ?? [];
  return [...state.sessions, ...all.filter((each) => !live.has(each.id))];
}

function render() {
  const query = filter("q");
  const isFound = (each) =>
    matches(
      query,
      textOf(row(each)),
      each.id,
      each.name,
      each.doing,
      each.model,
      projectName(each.project),
    );
  const found = query ? known().filter(isFound) : known();
  const groups = [...Map.groupBy(found.slice(0, MOST), (each) => each.project ?? "")];
  groups.sort(
    ([one], [other]) =>
      projectName(one).localeCompare(projectName(other)) || one.localeCompare(other),
  );
  local.listed = groups.flatMap(([, members]) => members);
  cursor.over(local.listed.map((each) => each.id));
  return [
    ui.toolbar(
      "Sessions",
      ui.segmented(
        "Show",
        [
          [false, "Live"],
          [true, "All"],
        ],
        showsAll(),
        showAll,
      ),
      ui.searchBox("Filter sessions", query, (q) => setFilters({ q })),
    ),
    found.length
      ? h(
          ".scroll.sessions",
          groups.map(group),
          found.length > MOST &&
            h("p.loading", `${whole(found.length - MOST)} more are not shown. Filter to find one.`),
        )
      : nothing(),
  ];
}

const nothing = () =>
  filter("q")
    ? ui.noMatch()
    : ui.empty(
        "sessions",
        "No session is running",
        "Connect an agent, and each session that you start appears here.",
        "devplane connect claude",
      );

function group([project, members]) {
  const waiting = members.filter((each) => each.state === "waiting").length;
  return h(
    "section",
    { key: project },
    ui.groupHeading(
      "folder",
      projectName(project),
      members.length,
      waiting > 0 && ui.badge(`${waiting} waiting`, "warn"),
    ),
    h("ul", members.map(row)),
  );
}

function row(session) {
  const { id, name, vendor, model, doing, turns, total_tokens: tokens } = session;
  const [symbol, tone] = LOOKS[session.state] ?? LOOKS.unknown;
  return h(
    "li",
    { key: id },
    h(
      "a.row",
      { href: address(session), ...cursor.rowProps(id) },
      icon(symbol, tone),
      h("span.state", { class: tone }, words(session.state)),
      h(
        "span.clip.title",
        { title: id, class: name ? "" : "code" },
        name ? firstLine(name) : id.slice(0, 8),
      ),
      h("span.clip.quiet.agent", { title: model }, vendor),
      h("span.clip.quiet.doing", firstLine(doing)),
      h("span.figure.quiet.wide-only", turns && count(turns, "turn")),
      h("span.figure.quiet.wide-only", tokens && `${compact(tokens)} tokens`),
      h("span.figure", ui.cost(session.cost_usd, session.usage_is_partial)),
      ui.when(session.updated_at),
    ),
  );
}
