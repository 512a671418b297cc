// A view is {title, keys, render(), commands()}, and may have a count() for the sidebar.

import { state } from "../core/state.js";
import { decisions } from "./decisions.js";
import { inbox } from "./inbox.js";
import { sessions } from "./sessions.js";
import { setup } from "./setup.js";
import { spend } from "./spend.js";
import { workDetail } from "./work-detail.js";
import { workList } from "./work-list.js";

export const VIEWS = new Map(
  Object.entries({ inbox, sessions, work: workList, decisions, spend, setup }),
);

export function currentView() {
  const { view, parts } = state.route;
  return view === "work" && parts[0] ? workDetail : (VIEWS.get(view) ?? inbox);
}
