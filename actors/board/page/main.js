// Wires the page together: state in, one drawing out.

import { commands } from "./commands.js";
import { listenForKeys } from "./core/keys.js";
import { followAddress, go } from "./core/router.js";
import { onChange, redraw, state } from "./core/state.js";
import { stayConnected } from "./core/stream.js";
import { applyTheme } from "./core/theme.js";
import { takeToken } from "./core/token.js";
import { draw } from "./lib/dom.js";
import { unreadRuns } from "./parts/unread.js";
import { shell } from "./shell.js";
import { currentView } from "./views/index.js";

const CLOCK_MS = 15_000; // ages are shown to the minute

let hasArrived = false;

/** A visit that names no view begins at the report, if a run has ended since it was last read. */
function arrive() {
  hasArrived = true;
  if (!location.hash && unreadRuns().length) go("#/report");
}

onChange(() => {
  if (state.marks && !hasArrived) arrive();
  draw(document.getElementById("root"), shell());
  const waiting = state.inbox.filter((item) => !item.snoozed_until).length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${currentView().title} · Devplane`;
});
// A link pasted into an open tab changes only the fragment, and so loads nothing afresh.
addEventListener("hashchange", () => takeToken() && location.reload());
takeToken();
applyTheme();
followAddress();
listenForKeys(commands);
stayConnected();
setInterval(redraw, CLOCK_MS);
