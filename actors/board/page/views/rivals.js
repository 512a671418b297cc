// Rivals for one task, side by side, the best first.

import { post } from "../core/api.js";
import { Remote } from "../core/remote.js";
import { go, workAddress } from "../core/router.js";
import { state, workById } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count, duration, firstLine, whole } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { confirmFirst } from "../parts/confirm.js";
import { flagList, phase, verdictBadge } from "../parts/progress.js";
import { reported } from "../parts/toasts.js";
import * as ui from "../parts/widgets.js";

const MOST_FILES = 8;

const remote = new Remote();
const shown = () => (remote.isBehind ? null : remote.data);

export const rivals = {
  title: "Rivals",
  under: "work",
  render,
  commands: () => [
    ...(shown()?.rivals ?? []).map(pickCommand),
    { keys: ["Escape"], label: "Back to all work", run: () => go("#/work") },
  ],
};

function nameOf(rival, all) {
  const hasTwin = all.some((other) => other !== rival && other.agent === rival.agent);
  return hasTwin ? `${rival.agent} (${rival.id})` : rival.agent;
}

function pickCommand(rival, place, all) {
  const name = nameOf(rival, all);
  const others = all.filter((each) => each !== rival && !each.removed);
  const explain = () => [
    h(
      "p",
      `This keeps the work of ${name}, and discards that of `,
      `${others.map((each) => nameOf(each, all)).join(", ")}. Discarded work can be restored.`,
    ),
    !rival.verified && ui.notice("warn", `The work of ${name} is not verified.`),
    rival.lands_if_picked && h("p", `Once verified, it lands on ${rival.base_branch}.`),
    rival.publishes_if_picked && h("p", "Once verified, it is pushed as a pull request."),
  ];
  const run = () =>
    reported(post(`/api/work/${rival.id}/pick`, { serial: rival.serial }), `Picked ${name}`);
  return (
    rival.actions.includes("pick") && {
      keys: [String(place + 1)],
      label: `Pick ${name}`,
      short: "Pick",
      look: place === 0 && rival.verified ? "primary" : "",
      run: () => confirmFirst({ title: `Pick ${name}?`, explain, label: "Pick", run }),
    }
  );
}

function render() {
  const [id] = state.route.parts;
  const listed = [id, ...(workById(id)?.rivals ?? [])].map(workById);
  remote.follow(
    `/api/work/${id}/rivals`,
    listed.map((each) => `${each?.revision} ${each?.stale}`),
  );
  const trail = [h("a", { href: "#/work" }, "Work"), icon("chevron", "quiet"), "Rivals"];
  if (!shown()) return [ui.toolbar(trail), ui.pending(remote)];
  const { rivals: all, under_way: isOpen } = shown();
  return [
    ui.toolbar(trail),
    h(
      ".run-summary",
      h("h2", firstLine(all[0].title)),
      h("p.quiet", "The best first: verified, then by how each fares on the others' new tests."),
      isOpen && ui.notice("quiet", "They are not all finished, so this may change."),
      remote.error && ui.notice("bad", `This may be out of date: ${remote.error}`),
    ),
    h(".rivals", { tabindex: 0, role: "region", "aria-label": "Rivals" }, table(all)),
  ];
}

function table(all) {
  const row = (label, cell) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      all.map((each) => h("td", { key: each.id }, cell(each))),
    );
  const authors = all.filter(({ id }) => all.some((each) => each.on_new_tests[id]?.total));
  return h(
    "table",
    { "--columns": all.length },
    h("thead", h("tr", h("td"), all.map(heading))),
    h(
      "tbody",
      row("State", standing),
      authors.map((author) =>
        row(`New tests of ${nameOf(author, all)}`, (each) =>
          fared(each.on_new_tests[author.id], each === author),
        ),
      ),
      row("Change", change),
      all.some((each) => each.flags.length) &&
        row("Flags", (each) => (each.flags.length ? flagList(each.flags) : "None")),
      row("Rounds of feedback", (each) => whole(each.rounds)),
      row("Cost", (each) => ui.cost(each.cost_usd)),
      row("Time", (each) => duration(each.runtime_seconds)),
      all.some((each) => each.last_words) &&
        row("It says", (each) => h("p.prose", each.last_words)),
    ),
  );
}

function heading(rival, place, all) {
  const pick = pickCommand(rival, place, all);
  return h(
    "th",
    { key: rival.id, scope: "col" },
    h(
      ".rival-top",
      h("span.rank", rival.rank),
      h("a.clip.grow", { href: workAddress(rival.id) }, nameOf(rival, all)),
      rival.picked && ui.badge("Picked", "good", "check"),
      pick && ui.commandButton(pick),
    ),
  );
}

const standing = (rival) => [
  h(".actions", ui.badge(...phase(rival)), !rival.active && !rival.removed && verdictBadge(rival)),
  rival.phase === "failed" && h("p.quiet", ui.withCode(firstLine(rival.reason))),
];

function fared(crossing, isOwn) {
  if (!crossing) return h("span.quiet", "Not tried");
  const { total, passed, failed, failing } = crossing;
  if (isOwn) return h("span.quiet", `Wrote ${whole(total)}`);
  const unrun = total - passed - failed;
  if (unrun === total) return h("span.quiet", "Cannot run");
  const text = `${passed} of ${total} pass${unrun ? `, ${unrun} cannot run` : ""}`;
  return [
    ui.badge(text, failed ? "bad" : "good", failed ? "cross" : "check"),
    failing.map((name) => h("p", h("code", name))),
  ];
}

const change = ({ id, size, changed, removed }) => [
  h(
    "p",
    removed
      ? count(size.files, "file")
      : h("a", { href: workAddress(id, "changes") }, count(size.files, "file")),
    h("span.good", ` +${whole(size.added)}`),
    h("span.bad", ` −${whole(size.removed)}`),
  ),
  changed.slice(0, MOST_FILES).map((path) => h("p.quiet", h("code", path))),
  changed.length > MOST_FILES && h("p.quiet", `and ${whole(changed.length - MOST_FILES)} more`),
];
