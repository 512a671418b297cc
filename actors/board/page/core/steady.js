// An answer counts only once its subject has been on screen long enough to be seen, so a key
// that was meant for one thing cannot land on whatever has just taken its place.

import { redraw } from "./state.js";

const STEADY_MS = 450;
const TYPING_MS = 1_000;

let shown = null;
const timers = { changed: null, typing: null };

function hold(cause, milliseconds) {
  clearTimeout(timers[cause]);
  timers[cause] = setTimeout(() => {
    timers[cause] = null;
    redraw();
  }, milliseconds);
}

/** Called while drawing, with whatever the answering keys would now act on. */
export function isSteady(key) {
  if (shown !== key) hold("changed", STEADY_MS);
  shown = key;
  return timers.changed === null && timers.typing === null;
}

/** Somebody who writes a sentence, believing that a field has the focus, will come to a "y". */
export function suspectTyping() {
  hold("typing", TYPING_MS);
  redraw();
}

export const mayBeTyping = () => timers.typing !== null;
