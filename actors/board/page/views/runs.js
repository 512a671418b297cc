// One run of a task file: how far it has come, and its graph.

import { post } from "../core/api.js";
import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { go, runAddress } from "../core/router.js";
import { state } from "../core/state.js";
import { h } from "../lib/dom.js";
import { clock, count, dollars } from "../lib/format.js";
import { confirmFirst } from "../parts/confirm.js";
import { Cursor } from "../parts/cursor.js";
import { phase, stateName } from "../parts/progress.js";
import { runFileCommand } from "../parts/start.js";
import { reported } from "../parts/toasts.js";
import * as ui from "../parts/widgets.js";
import { arrange, graph, taskAddress } from "./run-graph.js";

const list = new Remote({ rest: 1_000 });
const remote = new Remote();
const cursor = new Cursor();
const local = { run: null, arranged: null };

export const runs = {
  title: "Runs",
  keys: ["g r"],
  count: () => {
    const going = state.work.filter((each) => each.run && each.standing === "going");
    return new Set(going.map((each) => each.run.id)).size;
  },
  render,
  commands() {
    const task = local.run?.tasks.find((each) => each.id === cursor.key);
    const open = () => go(taskAddress(task));
    return [
      ...cursor.commands(),
      task && { keys: ["Enter"], label: "Open the task", run: open, quiet: true },
      stopCommand(local.run),
    ];
  },
};

const stopCommand = (run) =>
  run?.actions.includes("call_off") && {
    label: "Stop the run",
    run: () =>
      confirmFirst({
        title: "Stop this run?",
        explain: () =>
          h(
            "p",
            "Its agents stop, and nothing more of it lands. Every worktree is kept. Run the file again to go on.",
          ),
        label: "Stop the run",
        run: () => reported(post(`/api/runs/${run.id}/cancel`, {}), `Stopped: ${run.file}`),
      }),
  };

function show(run) {
  if (run !== local.run) Object.assign(local, { run, arranged: run && arrange(run.tasks) });
  cursor.over(local.arranged?.tasks.map((each) => each.id) ?? []);
}

function render() {
  const all = list.follow("/api/runs", [...new Set(state.work.map((each) => each.run?.id))]).data;
  const id = state.route.parts[0] ?? all?.[0]?.id;
  if (id) remote.follow(`/api/runs/${id}`, state.marks.work);
  show(id && !remote.isBehind ? remote.data : null);
  const { run, arranged } = local;
  const named = (each) =>
    `${each.file} · ${projectName(each.repository)} · ${clock(each.started_at)}`;
  const choices = (all ?? []).map((each) => [each.id, named(each)]);
  const buttons = [stopCommand(run), { ...runFileCommand, look: "primary" }].filter(Boolean);
  return [
    ui.toolbar(
      "Runs",
      choices.length > 0 &&
        ui.select({ class: "picker is-long", "aria-label": "Run" }, choices, id, (chosen) =>
          go(runAddress(chosen)),
        ),
      h(".actions", buttons.map(ui.commandButton)),
    ),
    run
      ? [standing(run), graph(arranged, cursor)]
      : all && !id
        ? nothing()
        : ui.pending(id ? remote : list),
  ];
}

const nothing = () =>
  ui.empty(
    "runs",
    "No runs yet",
    "A run makes a piece of work of each open box in a Markdown checklist, in the order that it gives.",
    "devplane run tasks.md --land",
  );

function standing(run) {
  const own = run.tasks.filter((each) => !each.is_earlier).map((each) => each.work[0]);
  const states = [...Map.groupBy(own, stateName)].map(([name, members]) => {
    const [, tone, symbol] = phase(members[0]);
    return { name, tone, symbol, number: members.length };
  });
  const tones = ["good", "accent", "warn", "bad", "quiet"];
  states.sort((one, other) => tones.indexOf(one.tone) - tones.indexOf(other.tone));
  const bounds = [
    count(own.length, "task"),
    `cost ${dollars(run.cost_usd)}${run.budget_usd ? ` of ${dollars(run.budget_usd)}` : ""}`,
    run.jobs && `${run.jobs} at once`,
    run.until && `until ${clock(run.until)}`,
  ];
  return h(
    ".run-summary",
    h("h2", h("code", run.file), h("span.quiet", bounds.filter(Boolean).join(" · "))),
    h(
      ".shares",
      { "aria-hidden": true },
      states.map(({ tone, number }) => h("span", { class: tone, "--share": number })),
    ),
    h(
      ".actions",
      states.map(({ name, tone, symbol, number }) => ui.badge(`${name} · ${number}`, tone, symbol)),
    ),
    remote.error && ui.notice("bad", `This may be out of date: ${remote.error}`),
  );
}
