// Line icons on a 16 × 16 grid.

import { h } from "./dom.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";
const PATHS = {
  inbox: "M2 9.5 3.8 3.5h8.4L14 9.5v3H2zM2 9.5h3.5l1 1.5h3l1-1.5H14",
  sessions:
    "M3 3h10a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zM5 6.3 6.8 8 5 9.7M8.5 10H11",
  work: "M4.5 2v8.5a1.7 1.7 0 1 0 .01 0M11.5 3a1.7 1.7 0 1 0 .01 0M11.5 6.4c0 3-2.5 4.6-5.3 5.4",
  shield: "M8 2 13 3.7v4c0 3-2 5.2-5 6.3-3-1.1-5-3.3-5-6.3v-4z",
  decisions: "M8 2 13 3.7v4c0 3-2 5.2-5 6.3-3-1.1-5-3.3-5-6.3v-4zM6 7.9l1.5 1.5L10.2 6.5",
  spend: "M3 13.5V9M6.3 13.5V3M9.7 13.5V7M13 13.5V5",
  setup:
    "M2.5 5H9M12.5 5h1M2.5 11h1M7 11h6.5M10.7 3.3a1.7 1.7 0 1 0 .01 0M5.3 9.3a1.7 1.7 0 1 0 .01 0",
  landed: "M4.5 2v12M4.5 3c0 3 2 5 5.3 5M11.5 6.3a1.7 1.7 0 1 0 .01 0",
  queue: "M2.5 4h11M2.5 8h7M2.5 12h4M12 7.5v6M9.8 11.3l2.2 2.2 2.2-2.2",
  runs: "M1.8 6.3h3.7v3.4H1.8zM10.5 2.3h3.7v3.4h-3.7zM10.5 10.3h3.7v3.4h-3.7zM5.5 8H8M10.5 4H8v8h2.5",
  rivals: "M2.5 3h4.3v10H2.5zM9.2 3h4.3v10H9.2z",
  report: "M2 12.5h12M4.7 12.5a3.3 3.3 0 1 1 6.6 0M8 4v2M2.8 7l1.3 1.3M13.2 7l-1.3 1.3",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.4 10.4l3.1 3.1",
  plus: "M8 3v10M3 8h10",
  check: "m3.5 8.5 3 3 6-7",
  cross: "m4 4 8 8M12 4l-8 8",
  ring: RING,
  passed: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  running: "M8 2a6 6 0 1 1-6 6",
  paused: `${RING}M6.5 6v4M9.5 6v4`,
  stopped: `${RING}M5.5 8h5`,
  clock: `${RING}M8 5v3l2 1.3`,
  question: `${RING}M6.3 6.5a1.75 1.75 0 1 1 2.4 1.6c-.5.25-.7.5-.7 1M8 11.2v.01`,
  dot: `${RING}M8 7.5a.5.5 0 1 0 .01 0`,
  warning: "M8 2.5 14 13H2zM8 6.7v2.8M8 11.3v.01",
  person: "M8 2.5a2.5 2.5 0 1 0 .01 0M3 13.5c.5-2.5 2.5-3.7 5-3.7s4.5 1.2 5 3.7",
  flag: "M3.5 14V2.5h9L10.5 5.7 12.5 9h-9",
  plan: "M3.5 2h9v12h-9zM6 5.3h4M6 8h4M6 10.7h2",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  folder: "M2 3.5h4.2L7.7 5H14v7.5H2z",
  chevron: "m6 4 4 4-4 4",
  theme: `${RING}M8 2v12M8 5l3.7-1.5M8 8l5.5-2.2M8 11l5.9-2.4`,
  keyboard: "M2 4h12v8H2zM5.5 9.7h5M4.7 6.7h.01M7 6.7h.01M9.2 6.7h.01M11.4 6.7h.01",
};

export const icon = (name, tone) =>
  h(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": true, class: `${tone ?? ""} is-${name}` },
    h("path", { d: PATHS[name] }),
  );
