// The address names the view and its filters: #/work/ID/gates, #/decisions?session=ID.

import { redraw, state, update } from "./state.js";

let followed;

function readAddress() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, ...parts] = path.split("/");
  const route = { view: view || "inbox", parts, query: new URLSearchParams(query) };
  update(state, { route, visits: state.visits + 1 });
}

export function followAddress() {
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

export const filter = (name) => state.route.query.get(name) ?? "";

/** Filters live in the address, so Back and a reload keep them, and a new visit has none. */
export function setFilters(changes) {
  const { view, parts, query } = state.route;
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  try {
    history.replaceState(
      null,
      "",
      `#/${[view, ...parts].join("/")}${query.size ? "?" : ""}${query}`,
    );
    followed = location.hash;
  } catch {
    // Safari limits how often. The filter holds regardless.
  }
  redraw();
}

export const workAddress = (id, tab = "") => `#/work/${encodeURIComponent(id)}${tab && `/${tab}`}`;
export const runAddress = (id) => `#/runs/${encodeURIComponent(id)}`;
export const rivalsAddress = (id) => `#/rivals/${encodeURIComponent(id)}`;
export const decisionsAddress = (filter) => `#/decisions?${new URLSearchParams(filter)}`;
