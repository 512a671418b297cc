// The landing queues: what is next onto each branch, what is being checked, and why anything waits.

import { post } from "../core/api.js";
import { projectName } from "../core/projects.js";
import { go, workAddress } from "../core/router.js";
import { state, workById } from "../core/state.js";
import { isSteady } from "../core/steady.js";
import { h } from "../lib/dom.js";
import { firstLine, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import { tooSoon } from "../parts/moves.js";
import { outcomeCommands } from "../parts/outcomes.js";
import { reported } from "../parts/toasts.js";
import * as ui from "../parts/widgets.js";
import { workRow } from "../parts/work-row.js";

const MOST_LANDED = 10;
const STATES = {
  queued: ["clock", "quiet"],
  checking: ["running", "accent"],
  landing: ["landed", "good"],
  repairing: ["running", "warn"],
  waiting: ["paused", "warn"],
  paused: ["paused", "bad"],
};

const cursor = new Cursor();
const lines = () => state.queues.flatMap((each) => each.lines);

export const queue = {
  title: "Queue",
  keys: ["g q"],
  count: () => lines().length,
  render,
  commands() {
    const line = lines().find((each) => each.id === cursor.key);
    const withdraw = line?.actions.includes("unqueue") && { ...withdrawal(line), keys: ["u"] };
    const open = () => go(workAddress(cursor.key));
    return [
      ...cursor.commands(),
      landCommand(),
      withdraw && (isChosenSteady() ? withdraw : tooSoon(withdraw)),
      cursor.key && { keys: ["Enter"], label: "Open work", run: open, quiet: true },
    ];
  },
};

function landCommand() {
  const work = workById(cursor.key);
  return work && outcomeCommands(work).find((each) => each.verb === "land");
}

const isChosenSteady = () => isSteady(`queue ${state.visits} ${cursor.key}`);

const withdrawal = ({ id, title }) => ({
  label: "Withdraw from the queue",
  short: "Withdraw",
  run: () => reported(post(`/api/work/${id}/unqueue`, {}), `Withdrawn: ${firstLine(title)}`),
});

function around() {
  const queued = new Set(lines().map((each) => each.id));
  const rest = state.work.filter((each) => !queued.has(each.id));
  const landed = rest.filter((each) => each.outcome === "landed");
  return Object.entries({
    "Could not land": rest.filter((each) => each.attention === "landing_failed"),
    "Ready, and not queued": rest.filter(
      (each) => each.attention === "ready_for_review" && each.standing === "person",
    ),
    "Landed lately": landed.sort((a, b) => b.landed_at - a.landed_at).slice(0, MOST_LANDED),
  }).filter(([, members]) => members.length);
}

function render() {
  const others = around();
  cursor.over([...lines(), ...others.flatMap(([, members]) => members)].map((each) => each.id));
  isChosenSteady(); // its wait begins when the row is first drawn
  const land = landCommand();
  const nothing = ui.empty(
    "queue",
    "Nothing waits to land",
    "A branch moves only to a commit that has passed your check. Land work once you have read it, or run:",
    "devplane work land --all",
  );
  const other = ([name, members]) =>
    h(
      "section",
      { key: name },
      ui.groupHeading(null, name, members.length),
      h(
        "ul",
        members.map((each) => workRow(each, cursor)),
      ),
    );
  return [
    ui.toolbar("Landing queue", h(".actions", land && ui.commandButton(land))),
    others.length || state.queues.length
      ? h(
          ".scroll.queue",
          state.queues.length ? state.queues.map(branch) : nothing,
          others.map(other),
        )
      : nothing,
  ];
}

const branch = ({ repository, branch: name, doing, lines: own }) =>
  h(
    "section",
    { key: `${repository} ${name}` },
    ui.groupHeading(
      "queue",
      [projectName(repository), h("span.quiet", " onto "), h("code", name)],
      own.length,
      h("span.quiet.clip.doing", { title: doing }, doing),
    ),
    h("ol", own.map(row)),
  );

function row(line, place) {
  const [symbol, tone] = STATES[line.state] ?? STATES.queued;
  return h(
    "li.queue-line",
    { key: line.id },
    h(
      "a.row",
      { href: workAddress(line.id), ...cursor.rowProps(line.id) },
      h("span.number", place + 1),
      icon(symbol, tone),
      h("span.state", { class: tone }, words(line.state)),
      h("span.clip.title", firstLine(line.title)),
      line.reason && h("span.about.prose", ui.withCode(line.reason)),
    ),
    line.actions.includes("unqueue") &&
      ui.commandButton({ ...withdrawal(line), keys: line.id === cursor.key && ["u"] }),
  );
}
