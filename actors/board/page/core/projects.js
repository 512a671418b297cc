// A project's name: its folder, with as much of its path as tells it from every other.

import { redraw, state } from "./state.js";

const names = new Map();

const tail = (path, parts) => path.split("/").filter(Boolean).slice(-parts).join("/") || path;

function shortest(path) {
  const isShared = (parts) =>
    [...names.keys()].some((other) => other !== path && tail(other, parts) === tail(path, parts));
  const most = path.split("/").length;
  let parts = 1;
  while (parts < most && isShared(parts)) parts++;
  return tail(path, parts);
}

function meet(paths) {
  const fresh = paths.filter((path) => path && !names.has(path));
  if (!fresh.length) return;
  fresh.forEach((path) => names.set(path, null));
  const folders = new Set(fresh.map((path) => tail(path, 1)));
  for (const [path, before] of names) {
    if (!folders.has(tail(path, 1))) continue;
    names.set(path, shortest(path));
    if (before && before !== names.get(path)) redraw(); // it is on screen under its old name
  }
}

let met = [];

export function projectName(path) {
  if (!path) return "No project";
  if (met[0] !== state.work || met[1] !== state.sessions) {
    met = [state.work, state.sessions];
    meet([...state.work.map((w) => w.repository), ...state.sessions.map((s) => s.project)]);
  }
  meet([path]);
  return names.get(path);
}
