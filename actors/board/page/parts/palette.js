// Every command, and every piece of work, by name.

import { update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { matches } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { closeDialog, dialog, openDialog } from "./dialog.js";
import { keycaps } from "./widgets.js";

const MOST = 50;

/** The commands are fixed as it opens, so nothing moves while a person is choosing. */
export function openPalette(commands) {
  const local = { query: "", place: 0 };
  openDialog(() => palette(commands, local));
}

function palette(commands, local) {
  const found = commands
    .filter((each) => matches(local.query, each.label, each.hint))
    .slice(0, MOST);
  const run = (command) => {
    closeDialog();
    command.run();
  };
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !found.length || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) update(local, { place: (local.place + step + found.length) % found.length });
    else run(found[local.place]);
  }
  const option = (command, place) =>
    h(
      "li",
      {
        id: `command-${place}`,
        role: "option",
        "aria-selected": place === local.place,
        onclick: () => run(command),
        onDraw: (element) => place === local.place && element.scrollIntoView({ block: "nearest" }),
      },
      h("span.clip", command.label),
      h("span.quiet.clip.grow", command.hint),
      command.keys && keycaps(command.keys[0]),
    );
  return dialog(
    "palette",
    "Command palette",
    h(
      ".palette-input",
      icon("search"),
      h("input", {
        value: local.query,
        role: "combobox",
        placeholder: "Type a command, or the name of some work…",
        "aria-label": "Command",
        "aria-controls": "commands",
        "aria-expanded": true,
        "aria-activedescendant": found.length ? `command-${local.place}` : null,
        oninput: (event) => update(local, { query: event.target.value, place: 0 }),
        onkeydown,
      }),
    ),
    h("ul", { id: "commands", role: "listbox", "aria-label": "Commands" }, found.map(option)),
    !found.length && h("p.loading", "Nothing matches"),
  );
}
