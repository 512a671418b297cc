// The morning report: what needs a person, what landed, and how the night went.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { filter, go, rivalsAddress, runAddress, setFilters, workAddress } from "../core/router.js";
import { redraw, state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { clock, count, dollars, duration, minute, whole, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import { copy } from "../parts/toasts.js";
import { markRunsRead, unreadRuns } from "../parts/unread.js";
import * as ui from "../parts/widgets.js";
import { kindOf } from "./inbox-item.js";
import { pieceName, timeline } from "./timeline.js";

const PERIODS = [
  ["", "Latest"],
  ["12", "12 hours"],
  ["72", "3 days"],
  ["168", "7 days"],
];
const LISTS = ["needs_you", "waiting", "under_way", "landed", "not_landed"];
const BASES = { green: ["good", "passed"], red: ["bad", "failed"], unknown: ["warn", "question"] };
const MOST_NEEDS = 6; // so that the timeline is not far below
const CALM = ["ready_for_review", "rivals"];

const remote = new Remote({ rest: 2_000 });
const cursor = new Cursor();
const local = { period: null, since: null, unfoldedAt: null };

const markdownCommand = {
  keys: ["c"],
  label: "Copy as Markdown",
  run: () => copy(remote.data.markdown, "the report"),
};

export const report = {
  title: "Report",
  keys: ["g o"],
  count: () => unreadRuns().length,
  render,
  commands() {
    const chosen = document.querySelector("main a.row[aria-current=true]");
    return [
      ...cursor.commands(),
      chosen && { keys: ["Enter"], label: "Open", run: () => go(chosen.hash), quiet: true },
      remote.data && markdownCommand,
    ];
  },
};

/** The moment is fixed when the period is chosen, so that the path stays the same. */
function path() {
  const hours = Number(filter("hours"));
  if (local.period !== `${hours} ${state.visits}`) {
    local.period = `${hours} ${state.visits}`;
    local.since = hours > 0 && Math.max(Math.floor(Date.now() / 1000 - hours * 3_600), 0);
  }
  return local.since === false ? "/api/report" : `/api/report?since=${local.since}`;
}

function render() {
  const { data, error } = remote.follow(path(), state.marks.work);
  if (data && markRunsRead()) redraw();
  const hasAny = data && [...LISTS, "alerts"].some((name) => data[name].length);
  return [
    ui.toolbar(
      "Report",
      ui.segmented("Period", PERIODS, filter("hours"), (hours) => setFilters({ hours })),
      h(".actions", hasAny && ui.commandButton(markdownCommand)),
    ),
    data && error && ui.notice("bad", `This may be out of date: ${error}`),
    hasAny ? body(data) : data ? nothing(data) : ui.pending(remote),
  ];
}

const nothing = ({ since }) =>
  ui.empty(
    "report",
    `No work since ${clock(since)}`,
    "After a run, this shows what landed, what needs you, and what it cost.",
    "devplane run tasks.md --land --unattended",
  );

function body(data) {
  const timed = LISTS.flatMap((name) => data[name])
    .filter((each) => each.timeline.length && (each.ended_at ?? each.changed_at) >= data.since)
    .sort((one, other) => one.created_at - other.created_at);
  const isFolded = local.unfoldedAt !== state.visits;
  const urgent = isFolded ? data.needs_you.slice(0, MOST_NEEDS) : data.needs_you;
  const folded = data.needs_you.length - urgent.length;
  const lists = {
    alerts: data.alerts,
    needs: urgent,
    timeline: timed,
    landed: data.landed,
    ended: data.not_landed,
  };
  cursor.over(
    Object.entries(lists).flatMap(([name, some]) => some.map(({ id }) => `${name} ${id}`)),
  );
  const part = (title, members, content, number = members.length) =>
    members.length > 0 &&
    h("section", { key: title }, ui.groupHeading(null, title, number), content());
  const list = (title, members, item) => part(title, members, () => h("ul", members.map(item)));
  const needs = [...data.alerts.map(alert), ...urgent.map((each) => need(each, data))];
  const unfold = {
    label: `Show ${whole(folded)} more`,
    run: () => update(local, { unfoldedAt: state.visits }),
  };
  const rest = folded > 0 && h("p.loading", ui.commandButton(unfold));
  return h(
    ".scroll.report",
    overview(data),
    part("Needs you", needs, () => [h("ul", needs), rest], needs.length + folded),
    part("Timeline", timed, () => timeline(timed, data, cursor)),
    list("Landed", data.landed, landed),
    list("Ended without landing", data.not_landed, ended),
    list("Repaired on the way", data.repaired, (each) => note(pieceName(each), each.why)),
    list("Refused", data.refused, refusal),
    list("Flaky tests", data.flaky, ({ name, work }) =>
      note(h("code", name), `In ${count(work.length, "piece")}`),
    ),
    list("Cost and time", data.agents, spent),
    list("Withheld by your data policy", data.withheld, (each) => note(each)),
  );
}

function overview(data) {
  const costs = data.agents.map((each) => each.cost_usd).filter((each) => each !== null);
  const isPartial = costs.length > 0 && data.agents.some((each) => each.cost_unknown_for);
  const needing = data.needs_you.length + data.alerts.length;
  const seconds = data.agents.reduce((sum, each) => sum + each.seconds, 0);
  const tile = (label, figure, aside) =>
    h(".card", h("dt.quiet", label), h("dd", h("strong", figure), h("span.quiet", aside)));
  const base = ({ repository, branch, state: colour, why }) =>
    h(
      "li",
      ui.badge(words(colour), ...BASES[colour]),
      h("span", h("code", branch), ` of ${projectName(repository)}`, h("span.quiet", `: ${why}`)),
    );
  const run = ({ id, file, ended_at: end }) =>
    h(
      "li",
      ui.badge(end ? "Ended" : "Running", end ? "quiet" : "accent", "runs"),
      h("p", h("a", { href: runAddress(id) }, file), end && h("span.quiet", ` at ${clock(end)}`)),
    );
  return h(
    ".overview",
    h("h2", `Since ${clock(data.since)}`),
    h(
      "dl.figures",
      tile(
        "Needs you",
        whole(needing),
        data.waiting.length > 0 && `${data.waiting.length} more held up`,
      ),
      tile(
        "Landed",
        whole(data.landed.length),
        data.not_landed.length > 0 && `${data.not_landed.length} more ended without`,
      ),
      tile("Under way", whole(data.under_way.length)),
      tile(
        isPartial ? "Cost, of what is known" : "Cost",
        dollars(costs.length ? costs.reduce((sum, each) => sum + each) : null),
        `agents ${duration(seconds)}, checks ${duration(data.check_seconds)}`,
      ),
    ),
    h("ul.standings", data.bases.map(base), data.runs.map(run)),
  );
}

const link = (key, href, ...cells) =>
  h("li", { key }, h("a.row.entry", { href, ...cursor.rowProps(key) }, cells));

function alert(item) {
  const { label, symbol, tone } = kindOf(item);
  return link(
    `alerts ${item.id}`,
    "#/inbox",
    icon(symbol, tone),
    h("span.state.clip", { class: tone }, label),
    h("span.clip.title", item.title),
    h("span.about", ui.withCode(item.why)),
  );
}

function need(piece, { bases }) {
  const { id, kind, why, holds_up: held } = piece;
  const { label, symbol, tone } = kindOf({ kind, level: CALM.includes(kind) ? "normal" : "high" });
  const address = { rivals: rivalsAddress(id), permission: `#/inbox?work=${id}` }[kind];
  const isWide = bases.some((each) => each.repository !== piece.repository);
  return link(
    `needs ${id}`,
    address ?? workAddress(id),
    icon(symbol, tone),
    h("span.state.clip", { class: tone }, label),
    pieceName(piece),
    h(
      "span.aside",
      held.length > 0 &&
        h(
          "span",
          { title: held.map((each) => each.title).join("\n") },
          ui.badge(`Holds up ${held.length}`, "warn"),
        ),
      isWide && h("span.quiet.clip", projectName(piece.repository)),
    ),
    kind !== "ready_for_review" && h("span.about", ui.withCode(why)),
  );
}

const landed = (piece) =>
  link(
    `landed ${piece.id}`,
    workAddress(piece.id),
    icon("landed", "good"),
    h("span.state.quiet", { title: clock(piece.ended_at) }, minute(piece.ended_at)),
    pieceName(piece),
    h(
      "span.aside",
      piece.forced && ui.badge("Forced", "warn", "warning"),
      piece.flags.length > 0 && ui.badge("Flagged", "warn", "flag"),
      h("code.quiet", piece.landed_commit?.slice(0, 7)),
    ),
  );

const ended = (piece) =>
  link(
    `ended ${piece.id}`,
    workAddress(piece.id),
    icon("stopped", "quiet"),
    h("span.state.quiet", piece.lost_to ? "Lost to a rival" : words(piece.outcome ?? piece.phase)),
    pieceName(piece),
    !piece.lost_to && h("span.about", ui.withCode(piece.reason)),
  );

const note = (subject, about) =>
  h("li.note", h("div", subject), about && h("p.quiet.prose", ui.withCode(about)));

const refusal = ({ tool, subject, reason, remedy, work }) =>
  note(
    [
      `${tool} `,
      h("code", subject || "(its text is not stored)"),
      h("span.number", ` in ${count(work.length, "piece")}`),
    ],
    remedy || reason,
  );

function spent({
  agent,
  cost_usd: cost,
  cost_unknown_for: unknown,
  seconds,
  pieces,
  landed: arrived,
}) {
  const money = cost === null ? "Cost unknown" : dollars(cost);
  const gap = cost !== null && unknown ? `, and unknown for ${count(unknown, "piece")}` : "";
  return note(
    h("strong", agent),
    `${money}${gap} · ${duration(seconds)} · ${count(pieces, "piece")}, ${arrived} landed`,
  );
}
