// The frame around every view: navigation, and the state of the connection.

import { showPalette } from "./commands.js";
import { state } from "./core/state.js";
import { switchTheme } from "./core/theme.js";
import { h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { openHelp } from "./parts/help.js";
import { startCommand } from "./parts/start.js";
import { toasts } from "./parts/toasts.js";
import { empty, keycaps } from "./parts/widgets.js";
import { currentView, VIEWS } from "./views/index.js";

const CONNECTIONS = {
  connecting: ["Connecting", "quiet"],
  live: ["Live", "good"],
  away: ["Daemon away", "bad"],
  locked: ["Locked", "bad"],
};

export const shell = () =>
  h(
    ".shell",
    { "data-connection": state.connection },
    sidebar(),
    h("main", { tabindex: -1 }, banner(), state.marks ? currentView().render() : waiting()),
    state.dialog?.(),
    toasts(),
  );

function sidebar() {
  const [status, tone] = CONNECTIONS[state.connection];
  const tool = (symbol, label, run, key) =>
    h(
      "button.nav-item",
      { title: label, "aria-label": label, onclick: run },
      icon(symbol),
      h("span.label", label),
      key && keycaps(key),
    );
  return h(
    "nav.sidebar",
    { "aria-label": "Views" },
    h(".brand", h("img", { src: "/page/icon.svg", alt: "" }), h("span.label", "Devplane")),
    tool("search", "Commands", showPalette, "Mod+k"),
    tool("plus", "Start work", startCommand.run, "w"),
    h(".nav-views", [...VIEWS].map(link)),
    tool("theme", "Theme", switchTheme),
    tool("keyboard", "Shortcuts", openHelp, "?"),
    h(".connection", { title: status }, h("span.light", { class: tone }), h("span.label", status)),
  );
}

function link([name, view]) {
  const isHere = name === (currentView().under ?? state.route.view);
  const number = view.count?.();
  return h(
    "a.nav-item",
    { href: `#/${name}`, title: view.title, "aria-current": isHere && "page" },
    icon(name),
    h("span.label", view.title),
    number > 0 && h("span.number", { class: name === "inbox" ? "urgent" : "" }, number),
  );
}

function banner() {
  const command = (text) => h("code", text);
  const said = {
    away: [
      "The daemon is away, so this may be out of date. It catches up by itself after ",
      command("devplane start"),
    ],
    locked: [
      "This tab's token is no longer the daemon's. Get a fresh one with ",
      command("devplane open"),
    ],
  };
  const text = (state.marks && said[state.connection]) || state.trouble;
  return text && h(".banner", { role: "alert" }, icon("warning"), h("span", text));
}

function waiting() {
  const said = {
    locked: [
      "shield",
      "This page needs its token",
      "It holds no data of its own. Open it from a terminal:",
      "devplane open",
    ],
    away: [
      "warning",
      "The daemon is away",
      "This page connects by itself once it is back.",
      "devplane start",
    ],
  }[state.connection];
  return [h("h1.for-readers", "Devplane"), said && empty(...said)];
}
