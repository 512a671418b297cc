// How each piece of work spent the night, on one clock.

import { workAddress } from "../core/router.js";
import { h } from "../lib/dom.js";
import { clock, day, duration, minute } from "../lib/format.js";
import { icon } from "../lib/icons.js";

const STATES = {
  waiting: "Waiting",
  agent: "Agent",
  checks: "Checks",
  repair: "Repair",
  landing: "Landing",
  parked: "Parked",
  review: "In review",
  needs_you: "Needs you",
  failed: "Failed",
};
const AT_REST = ["waiting", "review", "needs_you", "failed"];
const [MINUTE, HOUR, DAY] = [60, 3_600, 86_400];
const STEPS = [1, 5, 15, 30, MINUTE, 300, 900, 1_800, HOUR, 2 * HOUR, 4 * HOUR, 12 * HOUR, DAY];
const MOST_TICKS = 7;
const MARGIN = 1.04;

/** It ends at the last thing that happened, so that hours of waiting do not squeeze the rest. */
function extent(pieces, { since, until }) {
  const spans = pieces.flatMap((each) => each.timeline);
  const lastOf = ({ state, from, to }) => to ?? (AT_REST.includes(state) ? from : until);
  const start = Math.max(
    since,
    spans.reduce((least, each) => Math.min(least, each.from), until),
  );
  const end = spans.reduce((most, each) => Math.max(most, lastOf(each)), start + 1);
  return [start, (end - start) * MARGIN];
}

function ticks(start, length) {
  const step =
    STEPS.find((each) => length / each <= MOST_TICKS) ?? Math.ceil(length / MOST_TICKS / DAY) * DAY;
  const offset = new Date(start * 1000).getTimezoneOffset() * MINUTE;
  const label = step >= DAY ? day : step < MINUTE || length > DAY ? clock : minute;
  const found = [];
  for (let at = Math.ceil((start - offset) / step) * step + offset; at < start + length; at += step)
    found.push([(at - start) / length, label(at)]);
  return found;
}

export function timeline(pieces, report, cursor) {
  const [start, length] = extent(pieces, report);
  const share = (at) => Math.min(Math.max((at - start) / length, 0), 1);
  const marks = ticks(start, length);
  const met = new Set(pieces.flatMap((each) => each.timeline.map((span) => span.state)));
  const lasted = ({ from, to }) => duration(Math.max((to ?? report.until) - from, 0));
  const bar = (span) =>
    h("span.span", {
      class: `is-${span.state}`,
      title: `${STATES[span.state]} from ${clock(span.from)}, for ${lasted(span)}`,
      "--from": share(span.from),
      "--to": share(span.to ?? Infinity),
    });
  const row = (piece) => {
    const said = piece.timeline.map((span) => `${STATES[span.state]} ${lasted(span)}`);
    const hasLanded = piece.outcome === "landed";
    const spans = piece.timeline.filter((span) => (span.to ?? Infinity) > start);
    return h(
      "li",
      { key: piece.id },
      h(
        "a.row",
        { href: workAddress(piece.id), ...cursor.rowProps(`timeline ${piece.id}`) },
        pieceName(piece),
        h(
          "span.lane",
          { role: "img", "aria-label": [...said, hasLanded ? "landed" : []].flat().join(", ") },
          spans.map(bar),
          hasLanded &&
            h("span.arrival", { "--from": share(piece.ended_at) }, icon("passed", "good")),
        ),
      ),
    );
  };
  const key = ([state, name]) =>
    met.has(state) && h("li", h("span.span", { class: `is-${state}` }), name);
  return h(
    ".timeline",
    h("ul.timeline-key", { "aria-label": "Key" }, Object.entries(STATES).map(key)),
    h(
      ".timeline-rows",
      h(
        ".ticks",
        { "aria-hidden": true },
        marks.map(([at, label]) => h("span", { "--from": at }, at < 0.9 && label)),
      ),
      h("ul", pieces.map(row)),
    ),
  );
}

export const pieceName = ({ task, title, rivals, agent }) =>
  h(
    "span.named",
    task && h("span.number.clip.task-id", task),
    h("span.clip.title", title),
    rivals?.length > 0 && h("span.number.clip.rival", agent),
  );
