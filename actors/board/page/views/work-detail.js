// One piece of work: where it stands, and its changes, transcript and gates.

import { Remote } from "../core/remote.js";
import { decisionsAddress, go, workAddress } from "../core/router.js";
import { state, workById } from "../core/state.js";
import { isSteady } from "../core/steady.js";
import { h } from "../lib/dom.js";
import { count, firstLine, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { composer, focusComposer, replyCommand, sendBackCommand } from "../parts/composer.js";
import { githubLine, githubTrouble } from "../parts/github.js";
import { toWeigh } from "../parts/holds.js";
import { kinLinks } from "../parts/kin.js";
import { queuedMessages } from "../parts/messages.js";
import { MOVE_VERBS, moveCommand, tooSoon } from "../parts/moves.js";
import { nextCommand, outcomeCommands } from "../parts/outcomes.js";
import { Plan, waitsOnPlan } from "../parts/plan.js";
import {
  budgetMeters,
  phase,
  pipelineSteps,
  specBadges,
  standingWords,
  verdictBadge,
} from "../parts/progress.js";
import * as ui from "../parts/widgets.js";
import { Brief } from "./brief.js";
import { Changes } from "./changes.js";
import { Gates } from "./gates.js";
import { details, particulars } from "./particulars.js";
import { Transcript } from "./transcript.js";

let open = null; // made afresh for each piece of work, so that nothing of one shows under another

export const workDetail = {
  title: "Work",
  render,
  commands() {
    const back = { keys: ["Escape"], label: "Back to all work", run: () => go("#/work") };
    const work = open?.detail.data;
    if (!work) return [back];
    return [
      ...moves(work),
      work.actions.includes("say") && replyCommand,
      ...open.tabs.get(tabName(work)).commands(work),
      ...tabNames(work).map((name, at) => ({
        keys: [String(at + 1)],
        label: `Show the ${name}`,
        run: () => go(workAddress(work.id, name)),
      })),
      { label: "Show this work's decisions", run: () => go(decisionsAddress({ work: work.id })) },
      back,
    ];
  },
};

const tabNames = (work) => [...open.tabs.keys()].filter((name) => name !== "plan" || work.plan);

/** Chosen once for each visit, so that the tab does not change under a reader. */
function tabName(work) {
  if (open.visit !== state.visits) {
    const now = workById(work.id) ?? work; // the detail may still be that of the last visit
    const hasDiff = !now.active && (now.changed_files ?? work.changed.length) > 0;
    open.usualTab = waitsOnPlan(now) ? "plan" : hasDiff ? "changes" : "transcript";
    open.visit = state.visits;
  }
  return tabNames(work).includes(state.route.parts[1]) ? state.route.parts[1] : open.usualTab;
}

function moves(work) {
  const isReady = isSteady(`${work.id} ${work.serial} ${state.connections}`);
  const offered = MOVE_VERBS.filter((verb) => work.actions.includes(verb));
  const commands = offered.map((verb) => {
    // Work under way changes stage all the time, and must be stoppable at any.
    if (verb === "cancel" && work.active) return moveCommand(verb, { ...work, serial: null });
    return isReady ? moveCommand(verb, work) : tooSoon(moveCommand(verb, work));
  });
  const answer = {
    keys: ["a"],
    label: "Answer in the inbox",
    look: "primary",
    run: () => go(`#/inbox?work=${work.id}`),
  };
  const read = {
    keys: ["5"],
    label: "Read the plan",
    look: "primary",
    run: () => go(workAddress(work.id, "plan")),
  };
  const isUnread = waitsOnPlan(work) && tabName(work) !== "plan";
  const maySay = work.actions.includes("say");
  const unblock = { keys: ["r"], label: "Answer", look: "primary", run: focusComposer };
  const files = open.tabs.get("changes").filesOf(work.tree);
  const outcomes = outcomeCommands(work, files).map((each) => (isReady ? each : tooSoon(each)));
  return [
    work.waiting && answer,
    isUnread && read,
    maySay && work.attention === "blocked" && unblock,
    ...outcomes.filter(({ verb }) => verb === "land"),
    ...commands.slice(0, 1),
    maySay && work.attention === "held" && sendBackCommand(work),
    ...commands.slice(1),
    ...outcomes.filter(({ verb }) => verb !== "land"),
    nextCommand(work),
  ].filter(Boolean);
}

function render() {
  const [id] = state.route.parts;
  if (open?.id !== id) {
    const tabs = {
      changes: new Changes(),
      transcript: new Transcript(),
      gates: new Gates(),
      details,
      plan: new Plan(),
      brief: new Brief(),
    };
    open = { id, detail: new Remote(), tabs: new Map(Object.entries(tabs)) };
  }
  const listed = workById(open.detail.data?.id ?? id);
  const mark = `${listed?.revision} ${listed?.stale} ${listed?.actions} ${listed?.outcome_actions}`;
  const work = open.detail.follow(`/api/work/${id}/detail`, mark).data;
  const trail = [
    h("a", { href: "#/work" }, "Work"),
    icon("chevron", "quiet"),
    h("span.quiet.code", work?.id ?? id),
  ];
  if (!work) return [ui.toolbar(trail), ui.pending(open.detail)];
  const name = tabName(work);
  return [
    ui.toolbar(trail, h(".actions", moves(work).map(ui.commandButton))),
    h(
      ".work",
      { key: work.id },
      h(
        ".work-main",
        summary(work),
        tabs(work, name),
        open.tabs.get(name).render(work, `${mark} ${listed?.sequence}`),
        // It stays through the moments in which work takes no message, so that typing is not cut off.
        (work.active || work.actions.includes("say")) &&
          h(".work-foot", queuedMessages(work), composer(work)),
      ),
      h(
        "aside.work-side.wide-only",
        { "aria-label": "About this work", tabindex: 0 },
        open.tabs.get(name).side?.(),
        ui.section("Pipeline", pipelineSteps(work)),
        ui.section("Budget", budgetMeters(work)),
        particulars(work),
      ),
    ),
  ];
}

function summary(work) {
  const [text, tone, symbol] = phase(work);
  return h(
    ".work-summary",
    h("h2.clip", { title: work.title }, firstLine(work.title)),
    h(
      ".badges",
      ui.badge(text, tone, symbol),
      verdictBadge(work),
      specBadges(work.spec),
      kinLinks(work),
      work.unsent_messages > 0 &&
        ui.badge(`${count(work.unsent_messages, "message")} queued`, "quiet", "clock"),
      h("span.quiet.clip", { title: work.reason }, ui.withCode(standingWords(work))),
    ),
    githubLine(work),
    githubTrouble(work),
    toWeigh(work),
    open.detail.error && ui.notice("bad", `This may be out of date: ${open.detail.error}`),
    tabName(work) !== "changes" &&
      h(".narrow-only.standing-line", pipelineSteps(work), budgetMeters(work)),
  );
}

function tabs(work, chosen) {
  const numbers = {
    changes: open.tabs.get("changes").fileCount ?? work.changed.length,
    gates: work.attempts.length,
  };
  const tab = (name) =>
    h(
      "a",
      { href: workAddress(work.id, name), "aria-current": name === chosen },
      words(name),
      numbers[name] > 0 && h("span.number", numbers[name]),
    );
  return h(
    "nav.tabs",
    { "aria-label": "Parts of this work" },
    tabNames(work).map(tab),
    h("a", { href: decisionsAddress({ work: work.id }) }, "Decisions"),
  );
}
