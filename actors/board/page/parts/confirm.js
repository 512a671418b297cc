// Asks once more before a move that lands work, or throws it away.

import { h } from "../lib/dom.js";
import { closeDialog, dialog, dialogTitle, openDialog } from "./dialog.js";
import { commandButton } from "./widgets.js";

/** The focus begins on Close, so that a sentence typed by mistake can only dismiss it. */
export function confirmFirst({ title, explain, label, run: send }) {
  const run = () => {
    closeDialog();
    send();
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  };
  const button = () => commandButton({ label, keys: ["Mod+Enter"], look: "primary", run });
  openDialog(() =>
    dialog(
      "confirm",
      label,
      h("div", { onkeydown }, dialogTitle(title), h(".confirm-body", explain(), button())),
    ),
  );
}
