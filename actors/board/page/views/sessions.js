// Every agent's sessions, by project.

import { Remote } from "../core/remote.js";
import { decisionsAddress, go, workAddress } from "../core/router.js";
import { state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { compact, count, firstLine, folderName, matches, whole, words } from "../lib/format.js";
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

const local = { query: "", everything: false, listed: [] };
const cursor = new Cursor();
const stored = new Remote({ rest: 2_000 });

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
      run: () => update(local, { everything: !local.everything }),
    },
  ],
};

function known() {
  if (!local.everything) return state.sessions;
  const live = new Set(state.sessions.map((each) => each.id));
  const all = stored.follow("/api/sessions", state.marks.spend).data ?? [];
  return [...state.sessions, ...all.filter((each) => !live.has(each.id))];
}

function render() {
  const found = known().filter((each) =>
    matches(
      local.query,
      each.id,
      each.name,
      each.vendor,
      each.state,
      each.doing,
      each.model,
      folderName(each.project),
    ),
  );
  const groups = [...Map.groupBy(found.slice(0, MOST), (each) => each.project ?? "")];
  groups.sort(
    ([one], [other]) =>
      folderName(one).localeCompare(folderName(other)) || one.localeCompare(other),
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
        local.everything,
        (everything) => update(local, { everything }),
      ),
      ui.searchBox("Filter sessions", local.query, (query) => update(local, { query })),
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
  local.query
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
      folderName(project),
      members.length,
      waiting > 0 && ui.badge(`${waiting} waiting`, "warn"),
    ),
    h("ul", members.map(row)),
  );
}

function row(session) {
  const {
    id,
    name,
    vendor,
    model,
    doing,
    turns,
    total_tokens: tokens,
  } = session;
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
      h("span.figure", ui.cost(session.cost_usd)),
      ui.when(session.updated_at),
    ),
  );
}
