// Which runs have ended since this browser last showed the report.

import { state } from "../core/state.js";
import { everyTab } from "../core/storage.js";

const MOST_KEPT = 100;

function endedRuns() {
  const runs = Map.groupBy(
    state.work.filter((each) => each.run),
    (each) => each.run.id,
  );
  const isGoing = (work) => work.active || work.standing === "going";
  return [...runs].filter(([, members]) => !members.some(isGoing)).map(([id]) => id);
}

const known = () => everyTab.get("reported") ?? [];

export const unreadRuns = () => endedRuns().filter((id) => !known().includes(id));

/** Returns whether there was any. */
export function markRunsRead() {
  const unread = unreadRuns();
  if (unread.length) everyTab.set("reported", [...unread, ...known()].slice(0, MOST_KEPT));
  return unread.length > 0;
}
