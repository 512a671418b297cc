// What the page knows. Any change is followed by one redraw.

export const state = {
  connection: "connecting", // or "live", "away", "locked"
  connections: 0, // counts them, so that whatever was fetched is fetched again after a gap
  trouble: null,
  inbox: [],
  sessions: [],
  work: [],
  queues: [],
  marks: null, // null until the first push
  route: { view: "inbox", parts: [], query: new URLSearchParams() },
  visits: 0,
  dialog: null, // a function that describes it
};

let listener = () => {};
let isDue = false;

export function onChange(run) {
  listener = run;
}

/** In a microtask, so that the next key press always acts on what is drawn. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    listener();
  });
}

/** Changes the page's state, or a view's own. */
export function update(target, changes) {
  Object.assign(target, changes);
  redraw();
}

export const workById = (id) => state.work.find((each) => each.id === id);
