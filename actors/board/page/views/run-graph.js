// A run's tasks, as a graph of what waits for what.

import { rivalsAddress, workAddress } from "../core/router.js";
import { h } from "../lib/dom.js";
import { count, dollars, firstLine } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { layers } from "../lib/layers.js";
import { phase } from "../parts/progress.js";

const CARD = { width: 216, height: 84 };
const GAP = { step: 44, lane: 14 };
const MOST_STEPS_ACROSS = 4;

export const taskAddress = ({ id, work }) =>
  work.length > 1 ? rivalsAddress(id) : workAddress(id);

/** Tasks that wait for nothing, and that nothing waits for, need no place in the graph. */
export function arrange(all) {
  const awaited = new Set(all.flatMap((each) => each.after));
  const isLinked = (task) => task.after.length > 0 || awaited.has(task.id);
  const [linked, loose] = [all.filter(isLinked), all.filter((each) => !isLinked(each))];
  const placed = linked.length > 0 ? place(linked) : null;
  return { placed, loose, tasks: [...(placed?.tasks ?? []), ...loose] };
}

/** A long chain runs down the page, and anything else across it. */
function place(tasks) {
  const { places, edges, steps, lanes } = layers(tasks);
  const isDown = steps > MOST_STEPS_ACROSS && steps > lanes;
  const corner = ({ step, lane }) =>
    isDown
      ? [lane * (CARD.width + GAP.lane), step * (CARD.height + GAP.step)]
      : [step * (CARD.width + GAP.step), lane * (CARD.height + GAP.lane)];
  const corners = new Map([...places].map(([id, spot]) => [id, corner(spot)]));
  const [right, bottom] = corner({ step: steps - 1, lane: lanes - 1 });
  const order = (task) => places.get(task.id);
  return {
    tasks: tasks.toSorted((a, b) => order(a).step - order(b).step || order(a).lane - order(b).lane),
    corners,
    edges: edges.map(([from, to]) => [from, to, curve(corners.get(from), corners.get(to), isDown)]),
    size: [right + CARD.width, bottom + CARD.height],
  };
}

/** It keeps to its own lane, and bends only in the last gap. */
function curve([x0, y0], [x1, y1], isDown) {
  const half = GAP.step / 2;
  if (isDown) {
    const [from, to] = [x0 + CARD.width / 2, x1 + CARD.width / 2];
    const bend = `V${y1 - GAP.step}C${from} ${y1 - half} ${to} ${y1 - half} ${to} ${y1 - 5}`;
    return `M${from} ${y0 + CARD.height}${bend}v4m-4-4 4 4 4-4`;
  }
  const [from, to] = [y0 + CARD.height / 2, y1 + CARD.height / 2];
  const bend = `H${x1 - GAP.step}C${x1 - half} ${from} ${x1 - half} ${to} ${x1 - 5} ${to}`;
  return `M${x0 + CARD.width} ${from}${bend}h4m-4-4 4 4-4 4`;
}

export function graph({ tasks, placed, loose }, cursor) {
  const byId = new Map(tasks.map((each) => [each.id, each]));
  return h(
    ".graph-pane",
    placed && linkedTasks(placed, byId, cursor),
    placed && loose.length > 0 && h("h3.quiet", "Independent"),
    loose.length > 0 &&
      h(
        "ul.loose",
        { "aria-label": "Independent tasks" },
        loose.map((each) => h("li", { key: each.id }, card(each, byId, cursor))),
      ),
  );
}

function linkedTasks({ tasks, corners, edges, size: [width, height] }, byId, cursor) {
  const look = ([from, to]) => {
    if (from === cursor.key || to === cursor.key) return "is-chosen";
    return byId.get(from).work[0].outcome === "landed" ? "is-met" : "is-open";
  };
  const looks = Map.groupBy(edges, look);
  const path = (name) =>
    h("path", { class: name, d: (looks.get(name) ?? []).map((each) => each[2]).join("") });
  const positioned = (task) => {
    const [x, y] = corners.get(task.id);
    return h("li", { key: task.id, "--x": `${x}px`, "--y": `${y}px` }, card(task, byId, cursor));
  };
  return h(
    ".graph",
    { "--width": `${width}px`, "--height": `${height}px` },
    h("svg", { width, height, "aria-hidden": true }, ["is-met", "is-open", "is-chosen"].map(path)),
    h("ol", { "aria-label": "Tasks" }, tasks.map(positioned)),
  );
}

const nameOf = ({ id, work }) => work[0].task ?? id;

function card(task, byId, cursor) {
  const [work] = task.work;
  const [text, tone, symbol] = phase(work);
  const after = task.after.map((id) => nameOf(byId.get(id))).join(", ");
  const costs = task.work.map((each) => each.cost_usd).filter((each) => each !== null);
  const isForReview = work.attention === "ready_for_review" && !work.in_queue;
  const isStuck = work.standing === "person" && !isForReview && !work.awaits_others;
  const why = isStuck && firstLine(work.holdup ?? work.reason);
  const about = [
    task.is_earlier && "not of this run",
    task.work.length > 1 && count(task.work.length, "rival"),
    after && `after ${after}`,
    costs.length > 0 && dollars(costs.reduce((sum, each) => sum + each)),
  ].filter(Boolean);
  return h(
    "a.row.task",
    {
      href: taskAddress(task),
      title: [firstLine(work.title), why, after && `After ${after}`].filter(Boolean).join("\n"),
      class: isStuck ? `is-${tone}` : "",
      ...cursor.rowProps(task.id),
    },
    h(
      "span.task-top",
      icon(symbol, tone),
      h("span.state.clip.grow", { class: tone }, text),
      h("span.number.clip", nameOf(task)),
    ),
    h("span.clip.title", firstLine(work.title)),
    h("span.clip.about", why || about.join(" · ") || work.agent),
  );
}
