// A view is {title, keys, render(), commands()}, and may have a count() for the sidebar.
// One that is not in the sidebar may say which entry it is `under`.

import { state } from "../core/state.js";
import { decisions } from "./decisions.js";
import { inbox } from "./inbox.js";
import { queue } from "./queue.js";
import { report } from "./report.js";
import { rivals } from "./rivals.js";
import { runs } from "./runs.js";
import { sessions } from "./sessions.js";
import { setup } from "./setup.js";
import { spend } from "./spend.js";
import { workDetail } from "./work-detail.js";
import { workList } from "./work-list.js";

export const VIEWS = new Map(
  Object.entries({ inbox, report, work: workList, runs, queue, sessions, decisions, spend, setup }),
);

export function currentView() {
  const { view, parts } = state.route;
  if (view === "rivals" && parts[0]) return rivals;
  return view === "work" && parts[0] ? workDetail : (VIEWS.get(view) ?? inbox);
}
