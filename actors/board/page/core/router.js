// The address names the view: #/work/ID/gates, #/decisions?session=ID.

import { state, update } from "./state.js";

function readAddress() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, ...parts] = path.split("/");
  const route = { view: view || "inbox", parts, query: new URLSearchParams(query) };
  update(state, { route, visits: state.visits + 1 });
}

export function followAddress() {
  let followed;
  const follow = () => {
    if (followed === location.hash) return;
    followed = location.hash;
    readAddress();
    // Otherwise Enter would press the link that led here again.
    queueMicrotask(() => state.dialog || document.querySelector("main")?.focus());
  };
  addEventListener("hashchange", follow);
  follow();
}

/** Takes effect at once, so that the very next key belongs to the new view. */
export function go(address) {
  location.hash = address;
  dispatchEvent(new Event("hashchange"));
}

export const workAddress = (id, tab = "") => `#/work/${encodeURIComponent(id)}${tab && `/${tab}`}`;
export const decisionsAddress = (filter) => `#/decisions?${new URLSearchParams(filter)}`;
