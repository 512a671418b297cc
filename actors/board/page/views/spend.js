// What agents cost, and how often they interrupted, by project or by agent.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { compact, count, day, dollars, minute, whole } from "../lib/format.js";
import { moveCommands } from "../parts/cursor.js";
import * as ui from "../parts/widgets.js";
import { chart } from "./chart.js";

const RANGES = [
  [1, "24 hours"],
  [7, "7 days"],
  [30, "30 days"],
];
const GROUPINGS = [
  ["project", "By project"],
  ["agent", "By agent"],
];
const COLOURS = 6; // the rest share grey

const local = { days: 7, by: "project", chosen: null };
const remote = new Remote({ rest: 2_000 });

const choose = (chosen) => update(local, { chosen });
const showDays = (days) => update(local, { days, chosen: null });
const colour = (place) => `series-${Math.min(place, COLOURS)}`;
const nameOf = ({ name }) => (local.by === "project" ? projectName(name) : name || "Unknown agent");

function move(step) {
  const last = (remote.data?.starts.length ?? 1) - 1;
  choose(local.chosen === null ? last : Math.max(0, Math.min(local.chosen + step, last)));
}

export const spend = {
  title: "Spend",
  keys: ["g p"],
  render,
  commands: () => [
    ...moveCommands(move),
    ...RANGES.map(([days, text], at) => ({
      keys: [String(at + 1)],
      label: `Show ${text}`,
      run: () => showDays(days),
    })),
    {
      keys: ["b"],
      label: "Group by project or by agent",
      run: () => update(local, { by: local.by === "agent" ? "project" : "agent" }),
    },
    { keys: ["Escape"], label: "Show the whole period", run: () => choose(null), quiet: true },
  ],
};

function render() {
  const { data } = remote.follow(
    `/api/spend?days=${local.days}`,
    `${state.marks.spend} ${new Date().getHours()}`,
  );
  return [
    ui.toolbar(
      "Spend",
      ui.segmented("Period", RANGES, local.days, showDays),
      ui.segmented("Grouping", GROUPINGS, local.by, (by) => update(local, { by })),
    ),
    !data ? ui.pending(remote) : data.total.sessions ? report(data) : nothing(),
  ];
}

const nothing = () =>
  ui.empty(
    "spend",
    "Nothing in this period",
    "Cost and tokens come from each agent's own telemetry, which connecting it turns on.",
    "devplane connect claude",
  );

function report(data) {
  const { total, starts, unit } = data;
  const groups = data[`by_${local.by}`];
  const label = unit === "hour" ? minute : day;
  const chosen = local.chosen < starts.length ? local.chosen : null;
  const bars = (title, field, format, leastStep) =>
    chart({
      title,
      description: `${title}, by ${local.by}. The table below has the figures, and j and k choose one ${unit}.`,
      columns: starts.map((start, at) => ({
        label: label(start),
        parts: groups.map((group, place) => ({
          colour: colour(place),
          value: group.series[at][field] ?? 0,
        })),
        isUnknown: field === "usd" && groups.some((group) => group.series[at].unknown),
      })),
      ...{ format, leastStep, chosen, choose },
    });
  const tile = (name, figure, note) =>
    h(".card.tile", h("span.quiet", name), h("strong", figure), h("span.quiet", note));
  const unknown = `+ unknown for ${count(total.unknown, "session")}`;
  return h(
    ".scroll.spend",
    { tabindex: 0 },
    h(
      ".tiles",
      tile(
        "Cost",
        dollars(total.usd),
        total.usd === null
          ? "no agent reported one"
          : total.unknown
            ? unknown
            : "every session reported",
      ),
      tile("Interruptions", whole(total.interruptions), "times an agent asked you"),
      tile("Sessions", whole(total.sessions), `in ${count(data.by_project.length, "project")}`),
      tile(
        "Tokens",
        total.tokens ? compact(total.tokens) : "unknown",
        total.turns ? `over ${count(total.turns, "turn")}` : "none reported",
      ),
    ),
    h(
      ".charts",
      bars(`Cost each ${unit}`, "usd", (amount) => dollars(amount).replace(/\.00$/, ""), 0.01),
      bars(`Interruptions each ${unit}`, "interruptions", whole, 1),
    ),
    table(groups, chosen, chosen === null ? "The whole period" : label(starts[chosen])),
  );
}

function table(groups, chosen, period) {
  const row = (group, place) => {
    const { usd, unknown, interruptions, sessions, turns, tokens } =
      chosen === null ? group : group.series[chosen];
    const reported = (figure, format) => (figure ? format(figure) : h("span.quiet", "–"));
    return h(
      "tr",
      { key: group.name },
      h(
        "th",
        { scope: "row", title: group.name },
        h("span.swatch", { class: colour(place) }),
        nameOf(group),
      ),
      h(
        "td",
        sessions
          ? [
              ui.cost(usd),
              usd !== null && unknown > 0 && h("span.unknown", ` + ${unknown} unknown`),
            ]
          : reported(0),
      ),
      h("td", whole(interruptions)),
      h("td", whole(sessions)),
      h("td", reported(turns, whole)),
      h("td", reported(tokens, compact)),
    );
  };
  const columns = [period, "Cost", "Interruptions", "Sessions", "Turns", "Tokens"];
  return h(
    ".card",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h("tbody", groups.map(row)),
    ),
    groups.some((group) => group.unknown) &&
      h(
        "p.legend",
        h("span.swatch.hatched"),
        "Sessions whose cost is missing, or partly so. What is unknown is not drawn to scale.",
      ),
  );
}
