// Holds the event stream open, and takes it up again after any break.

import { authorization } from "./api.js";
import { state, update } from "./state.js";
import { serverKnowsToken, token } from "./token.js";

const RETRY_MS = 750;
const SILENCE_MS = 15_000; // the daemon writes every few seconds

// A browser opens six connections to a host, so only one hidden tab keeps its stream.
let isFirstTab = !navigator.locks;
const shouldListen = () => isFirstTab || !document.hidden;

export async function stayConnected() {
  if (!token()) return update(state, { connection: "locked" });
  navigator.locks?.request("stream", () => new Promise(() => (isFirstTab = true)));
  for (;;) {
    if (shouldListen()) {
      const connection = await listen().catch(() => "away");
      update(state, { connection: shouldListen() ? connection : "connecting" });
    }
    await new Promise((resume) => {
      document.onvisibilitychange = resume;
      setTimeout(resume, RETRY_MS);
    });
  }
}

/** Returns the state that the connection is left in. */
async function listen() {
  const stop = new AbortController();
  let watchdog;
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => stop.abort(), SILENCE_MS);
  };
  try {
    expectMore();
    if (!(await serverKnowsToken(stop.signal))) return "locked";
    const response = await fetch("/api/events", { headers: authorization(), signal: stop.signal });
    if (!response.ok) {
      update(state, { trouble: (await response.json()).error });
      return "connecting";
    }
    const connected = { connection: "live", connections: state.connections + 1 };
    for await (const event of events(response.body)) {
      if (!shouldListen()) break;
      expectMore();
      if (event.startsWith("data: "))
        update(state, { ...JSON.parse(event.slice(6)), ...connected });
    }
    return "away";
  } finally {
    clearTimeout(watchdog);
    stop.abort();
  }
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const whole = (unfinished + chunk.value).split("\n\n");
    unfinished = whole.pop();
    yield* whole;
  }
}
