// Short reports of what an action did.

import { redraw } from "../core/state.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const LIFETIMES_MS = { good: 3_500, warn: 3_500, bad: 15_000 };
const ICONS = { good: "passed", warn: "clock", bad: "failed" };
const MOST = 3;

let shown = [];
let made = 0;

function dismiss(key) {
  shown = shown.filter((each) => each.key !== key);
  redraw();
}

export function toast(text, tone = "good", lifetime = LIFETIMES_MS[tone]) {
  const key = ++made;
  shown = [...shown.filter((each) => each.text !== text), { key, text, tone }].slice(-MOST);
  setTimeout(dismiss, lifetime, key);
  redraw();
}

/** Returns whether it worked. */
export async function reported(promise, success) {
  try {
    await promise;
    toast(success);
    return true;
  } catch (error) {
    toast(error.message, "bad");
    return false;
  }
}

export const copy = (text, what) => reported(navigator.clipboard.writeText(text), `Copied ${what}`);

export const toasts = () =>
  h(
    ".toasts",
    { role: "status" },
    shown.map(({ key, text, tone }) =>
      h(
        ".toast",
        { key },
        icon(ICONS[tone], tone),
        h("span", text),
        h("button.bare", { "aria-label": "Dismiss", onclick: () => dismiss(key) }, icon("cross")),
      ),
    ),
  );
