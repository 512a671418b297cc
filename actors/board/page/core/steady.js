// An answer counts only once its subject has been on screen long enough to be seen, so a key
// that was meant for one thing cannot land on whatever has just taken its place.

import { redraw } from "./state.js";

const STEADY_MS = 450;

let shown = { key: null, isSteady: false };

/** Called while drawing, with whatever the answering keys would now act on. */
export function isSteady(key) {
  if (shown.key !== key) {
    const fresh = (shown = { key, isSteady: false });
    setTimeout(() => {
      fresh.isSteady = true;
      redraw();
    }, STEADY_MS);
  }
  return shown.isSteady;
}
