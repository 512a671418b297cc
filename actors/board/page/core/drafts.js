// What a person has typed and not yet sent. It outlives redraws, reloads and the daemon.

import { redraw } from "./state.js";
import { thisTab } from "./storage.js";
import { randomHex } from "./token.js";

export const draft = (name) => thisTab.get(`draft ${name}`) ?? {};

/** Each wording gets a key of its own, so that sending the same one twice delivers it once. */
export function editDraft(name, changes) {
  thisTab.set(`draft ${name}`, { ...draft(name), ...changes, key: randomHex(4) });
  redraw();
}

/** Keeps it if it was edited while it was on its way. */
export function dropDraft(name, sent) {
  if (draft(name).key === sent.key) thisTab.set(`draft ${name}`, null);
  redraw();
}
