// What needs a person: the list, and which of its items the keys act on.

import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { filter, go, rivalsAddress, setFilters, workAddress } from "../core/router.js";
import { state, update, workById } from "../core/state.js";
import { isSteady } from "../core/steady.js";
import { h, textOf } from "../lib/dom.js";
import { firstLine, matches, relative } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { composer, replyCommand } from "../parts/composer.js";
import { Cursor } from "../parts/cursor.js";
import { queuedMessages } from "../parts/messages.js";
import { tooSoon } from "../parts/moves.js";
import * as ui from "../parts/widgets.js";
import { answers, copyCommand } from "./inbox-answers.js";
import { goneItem, itemBody, kindOf, sessionName } from "./inbox-item.js";

const LEAVING_MS = 5_000; // an item that is still listed after this can be answered again

const local = { visit: null, item: null, isGone: false, answered: null };
const cursor = new Cursor();
const setup = new Remote({ rest: 2_000 });

const keyOf = (item) => `${item.id} ${item.kind} ${item.occurrence}`;
const showsSnoozed = () => filter("show") === "snoozed";
const awake = () => state.inbox.filter((item) => !item.snoozed_until);

export const inbox = {
  title: "Inbox",
  keys: ["g i"],
  count: () => awake().length,
  render,
  commands: () => [
    ...itemCommands(),
    local.item && !local.isGone && copyCommand(local.item),
    canReply() && replyCommand,
    ...cursor.commands(),
    ui.searchCommand,
    { label: "Show or hide snoozed items", run: () => showSnoozed(!showsSnoozed()) },
  ],
};

function narrow(changes) {
  cursor.key = null;
  setFilters(changes);
}

const showSnoozed = (wanted) => narrow({ show: wanted && "snoozed" });

/** An item that goes by any hand but this person's leaves the keys with nothing to act on. */
function choose(items) {
  const keys = items.map(keyOf);
  if (local.visit !== state.visits) {
    const asked = state.route.query.get("work");
    const wanted = asked && items.find((item) => item.work_id === asked);
    cursor.key = wanted ? keyOf(wanted) : keys.includes(cursor.key) ? cursor.key : null;
    local.visit = state.visits;
  }
  cursor.over(keys, cursor.key !== local.answered);
  if (!keys.includes(local.answered)) local.answered = null;
  const item = items[keys.indexOf(cursor.key)];
  local.isGone = !item && cursor.key !== null;
  if (!local.isGone) local.item = item;
}

/** Marks the item first, since the push that removes it can come before the reply. */
async function answering(item, run) {
  update(local, { answered: keyOf(item) });
  const worked = await run();
  const release = () => local.answered === keyOf(item) && update(local, { answered: null });
  setTimeout(release, worked ? LEAVING_MS : 0);
  return worked;
}

const canReply = () => workById(local.item?.work_id)?.actions.includes("say");

function itemCommands() {
  const { item, isGone, answered } = local;
  if (!item || isGone) return [];
  const isReady = isSteady(`${state.visits} ${state.connections} ${keyOf(item)}`);
  const guarded = (command) => {
    if (answered === keyOf(item)) return { ...command, disabled: true, run() {} };
    return isReady ? { ...command, run: () => answering(item, command.run) } : tooSoon(command);
  };
  const open = { keys: ["Enter"], label: "Open work", run: () => go(workAddress(item.work_id)) };
  const compare = workById(item.work_id)?.next === "compare" && {
    keys: ["p"],
    label: "Compare rivals",
    run: () => go(rivalsAddress(item.work_id)),
  };
  return [compare, ...answers(item).map(guarded), item.work_id && open].filter(Boolean);
}

function isFound(item) {
  const { id, title, detail, command, subject, tool, session, work_id: workId } = item;
  const work = workById(workId);
  const ofWork = work ? [work.title, ...work.flags.map((each) => each.path)] : [];
  const own = [id, title, detail, command, subject, tool, session, ...item.wider_rules];
  return matches(filter("q"), textOf(row(item)), ...own, ...ofWork);
}

function render() {
  const isListed = (item) =>
    Boolean(item.snoozed_until) === showsSnoozed() && (!filter("q") || isFound(item));
  const items = state.inbox.filter(isListed);
  const asleep = state.inbox.length - awake().length;
  choose(items);
  const tabs = [
    [false, "Needs you"],
    [true, `Snoozed${asleep ? ` ${asleep}` : ""}`],
  ];
  return [
    ui.toolbar(
      "Inbox",
      ui.segmented("Show", tabs, showsSnoozed(), showSnoozed),
      ui.searchBox("Filter the inbox", filter("q"), (q) => narrow({ q })),
    ),
    local.item
      ? h(".inbox", h("ul.inbox-list", { "aria-label": "Items" }, items.map(row)), pane(items))
      : nothing(),
  ];
}

function nothing() {
  if (filter("q")) return ui.noMatch();
  if (showsSnoozed())
    return ui.empty(
      "clock",
      "Nothing is snoozed",
      "Press s on an item to put it aside for an hour.",
    );
  const { data } = setup.follow("/api/setup", state.marks.setup);
  const lacking = [
    data?.repositories.every((each) => !each.exists) && "devplane init",
    data?.connected.length === 0 && "devplane connect claude",
  ].filter(Boolean);
  if (lacking.length && !state.work.length)
    return ui.empty(
      "inbox",
      "Nothing needs you yet",
      ui.withCode(
        "In a repository, `init` writes its checks and rules. `connect` brings the sessions that you start here. Then set an agent going.",
      ),
      ...lacking,
      'devplane work start "fix the test"',
    );
  return ui.empty(
    "inbox",
    "Nothing needs you",
    "Permissions, failed checks and work to review arrive here. To set an agent going, press w or run:",
    'devplane work start "fix the test"',
  );
}

function row(item) {
  const { label, symbol, tone } = kindOf(item);
  const key = keyOf(item);
  const worktree = workById(item.work_id)?.worktree;
  const onkeydown = (event) => {
    if (event.key === "Enter" && key === cursor.key && item.work_id) go(workAddress(item.work_id));
  };
  return h(
    "li",
    { key },
    h(
      "button.row",
      { ...cursor.rowProps(key), onkeydown },
      icon(symbol, tone),
      h(
        "span.clip.title",
        { class: item.subject ? "code" : "" },
        relative(relative(firstLine(item.subject || item.title), worktree), item.project),
      ),
      ui.when(item.at),
      h(
        "span.clip.about",
        [label, item.project && projectName(item.project), item.vendor, sessionName(item)]
          .filter(Boolean)
          .join(" · "),
      ),
    ),
  );
}

function pane(items) {
  const { item, isGone } = local;
  const work = workById(item.work_id);
  const leaves = (run) => (work.active || isGone ? run() : answering(item, run));
  const next = {
    keys: ["j"],
    label: items.length ? "Next item" : "Close",
    run: () => cursor.move(1),
  };
  const buttons = isGone ? [next] : itemCommands().filter((each) => !each.noButton);
  return h(
    "section.item",
    { key: keyOf(item), "aria-label": "The chosen item" },
    h(".scroll", { tabindex: 0 }, h(".item-body", isGone ? goneItem(item) : itemBody(item, work))),
    h(
      ".item-foot",
      h(".actions", buttons.map(ui.commandButton)),
      queuedMessages(work),
      canReply() && composer(work, leaves),
    ),
  );
}
