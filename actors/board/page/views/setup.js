// Each configuration file read back, and the daemon's health. There is nothing to save.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { state, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count, folderName, shellWord } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Cursor } from "../parts/cursor.js";
import * as ui from "../parts/widgets.js";

const IN_FORCE = {
  "last good rules":
    "This file will not load. Its last good rules are in force, and no work can start.",
  nothing: "This file will not load and has no good version, so every call that it governs asks.",
};
const ACTOR_TONES = { running: "good", off: "quiet", starting: "warn" };
const RULE_TONES = new Map([
  ["never_auto", "bad"],
  ["always_ask", "warn"],
  ["auto_allow", "good"],
]);

const local = { opened: new Map() };
const cursor = new Cursor();
const files = new Remote();
const actors = new Remote();

const everyFile = () => (files.data ? [...files.data.repositories, files.data.machine] : []);
const isOpen = (report) =>
  local.opened.get(report.file) ?? (report.errors.length > 0 || report === everyFile()[0]);

function toggle(file) {
  const report = everyFile().find((each) => each.file === file);
  if (report) update(local, { opened: local.opened.set(file, !isOpen(report)) });
}

export const setup = {
  title: "Set-up",
  keys: [","],
  render,
  commands: () => [
    ...cursor.commands(),
    {
      keys: ["Enter"],
      label: "Open or close the file",
      run: () => toggle(cursor.key),
      quiet: true,
    },
  ],
};

function render() {
  const { data } = files.follow("/api/setup", state.marks.setup);
  actors.follow("/api/actors", state.marks.setup);
  cursor.over(everyFile().map((each) => each.file));
  return [
    ui.toolbar(
      "Set-up",
      h("span.quiet.clip", "Read from your files as they are now. To change anything, edit them."),
    ),
    !data
      ? ui.pending(files)
      : h(
          ".scroll.setup",
          h("h2", "Actors"),
          actors.data ? health(actors.data) : ui.pending(actors),
          h("h2", "Repositories"),
          data.repositories.map((each) => file(each, projectName(each.path))),
          !data.repositories.length &&
            ui.notice(
              "quiet",
              h("p", "None yet. In a repository, run:"),
              ui.copyable("devplane trust ."),
            ),
          h("h2", "This machine"),
          file(data.machine, "Rules for every repository"),
          agents(data),
        ),
  ];
}

const health = (listed) => [
  h(
    "ul.actors",
    listed.map(({ name, state: condition, restarts, round_trip_ms: trip }) =>
      h(
        "li.card",
        { key: name },
        h("span.light", { class: ACTOR_TONES[condition] ?? "bad" }),
        h("strong", name),
        h(
          "span.quiet",
          condition,
          restarts > 0
            ? `, ${count(restarts, "restart")}`
            : trip !== null && `, ${trip.toFixed(0)} ms`,
        ),
      ),
    ),
  ),
  listed
    .filter((each) => !ACTOR_TONES[each.state] && each.detail)
    .map((each) =>
      ui.notice(
        "bad",
        h("p.prose", `${each.name}: ${each.detail}`),
        ui.copyable("devplane doctor"),
      ),
    ),
];

const agents = ({ connected, agents: names, agent_errors: errors }) =>
  h(
    ".card.agents",
    errors.map((text) => ui.notice("bad", h("p.prose", text))),
    ui.facts([
      [
        "Connected",
        connected.join(", ") || [
          "None, so the sessions that you start are not governed.",
          ui.copyable("devplane connect claude"),
        ],
      ],
      ["Can be driven", names.join(", ")],
    ]),
  );

function file(report, name) {
  const { errors, warnings, exists, trusted } = report;
  const { home } = files.data;
  const onclick = () => {
    cursor.choose(report.file);
    toggle(report.file);
  };
  return h(
    "section.file",
    { key: report.file },
    h(
      "button.row.file-name",
      { ...cursor.rowProps(report.file), "aria-expanded": isOpen(report), onclick },
      icon("chevron", "quiet"),
      h("strong", name),
      h(
        "code.quiet.clip.grow",
        report.file.startsWith(`${home}/`) ? `~${report.file.slice(home.length)}` : report.file,
      ),
      errors.length > 0 && ui.badge(count(errors.length, "error"), "bad", "failed"),
      warnings.length > 0 && ui.badge(count(warnings.length, "warning"), "warn", "warning"),
      !exists && ui.badge("No file"),
      report.path && (trusted ? ui.badge("Trusted", "good") : ui.badge("Not trusted")),
    ),
    isOpen(report) && contents(report),
  );
}

function contents({
  file: fileName,
  path,
  exists,
  trusted,
  errors,
  warnings,
  sections,
  in_force: inForce,
}) {
  const problem = (text) => h("p.prose.code", text.replace(fileName, folderName(fileName)));
  const row = ([label, text]) => [
    h("span", { class: RULE_TONES.get(label) }, label),
    RULE_TONES.has(label) ? h("code", text) : text,
  ];
  return h(
    ".contents",
    errors.length > 0 &&
      ui.notice("bad", IN_FORCE[inForce] && h("strong", IN_FORCE[inForce]), errors.map(problem)),
    warnings.length > 0 && ui.notice("warn", warnings.map(problem)),
    path &&
      !exists &&
      ui.notice(
        "quiet",
        h("p", "It has no gates or rules. For a starter file:"),
        ui.copyable(`cd ${shellWord(path)} && devplane init > devplane.toml`),
      ),
    path &&
      !trusted &&
      ui.notice(
        "quiet",
        h("p", "Its prohibitions apply. Its grants and commands wait for:"),
        ui.copyable(`devplane trust ${shellWord(path)}`),
      ),
    sections.length > 0 &&
      h(
        ".sections",
        sections.map(({ title, rows }) => ui.section(title, ui.facts(rows.map(row)))),
      ),
  );
}
