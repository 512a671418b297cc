// The keys, on one card.

import { h } from "../lib/dom.js";
import { dialog, dialogTitle, openDialog } from "./dialog.js";
import { keycaps } from "./widgets.js";

const KEYS = {
  Everywhere: [
    ["Next, previous", "j", "k"],
    ["Open", "Enter"],
    ["Scroll", "PageUp", "PageDown"],
    ["Back, or leave a field", "Escape"],
    ["Search", "/"],
    ["Command palette", "Mod+k"],
    ["Start work, run a task file", "w", "W"],
    ["This card", "?"],
  ],
  "Go to": [
    ["Inbox", "g i"],
    ["Report", "g o"],
    ["Work", "g w"],
    ["Runs", "g r"],
    ["Landing queue", "g q"],
    ["Sessions", "g s"],
    ["Decisions", "g d"],
    ["Spend", "g p"],
    ["Set-up", ","],
  ],
  Inbox: [
    ["Allow once, or approve", "y"],
    ["Deny", "n"],
    ["Reply", "r"],
    ["Retry, or resume", "t"],
    ["Run the checks", "v"],
    ["Compare rivals", "p"],
    ["Snooze for an hour, a day", "s", "S"],
    ["Copy the rule or command", "c"],
  ],
  Lists: [
    ["Work: all, or one group", "1", "2", "3", "4"],
    ["Queue: withdraw, land", "u", "L"],
    ["Rivals: pick by rank", "1", "2"],
    ["Report: copy as Markdown", "c"],
    ["Spend: by project or agent", "b"],
  ],
  "A piece of work": [
    ["Choose a tab", "1", "2", "3", "4", "5", "6"],
    ["Select more lines", "J", "K"],
    ["Previous, next file", "[", "]"],
    ["Comment on the lines", "c"],
    ["Send", "Mod+Enter"],
    ["Approve, retry, run the checks", "y", "t", "v"],
    ["Send held work back", "b"],
    ["Reply, answer its permission", "r", "a"],
    ["Land, discard, restore", "L", "X", "U"],
    ["Next to review", "n"],
  ],
  "Its files": [
    ["Mark as viewed", "m"],
    ["Fold or unfold", "o"],
    ["Show the whole file", "e"],
    ["Side by side", "d"],
    ["Since I last looked", "s"],
  ],
};

const row = ([label, ...keys]) => h("div", h("dt", label), h("dd", keys.map(keycaps)));

export const openHelp = () =>
  openDialog(() =>
    dialog(
      "help",
      "Keyboard shortcuts",
      dialogTitle("Keyboard shortcuts"),
      h(
        ".help-columns",
        Object.entries(KEYS).map(([title, rows]) =>
          h("section", h("h3", title), h("dl", rows.map(row))),
        ),
      ),
    ),
  );
