// What was said and done in a piece of work, as it happens.

import { get } from "../core/api.js";
import { Remote } from "../core/remote.js";
import { redraw } from "../core/state.js";
import { h } from "../lib/dom.js";
import { clock, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { scrollCommands } from "../parts/cursor.js";
import { phase } from "../parts/progress.js";
import { toast } from "../parts/toasts.js";
import { commandButton, notice, pending } from "../parts/widgets.js";

const PAGE = 300;
const NEAR_END_PX = 40;
const SPEAKERS = ["says", "prompt"];
const VERBATIM = ["allow", "deny", "ask", "gate", "red"];

export class Transcript {
  #remote = new Remote({ rest: 100, load: (path) => this.#loadNewer(path) });
  #rows = []; // {sequence, node}, oldest first
  #hasEarlier = false;
  #isFollowing = true;

  commands = scrollCommands;

  render(work, mark) {
    const path = `/api/work/${work.id}/events?limit=${PAGE}`;
    if (!this.#remote.follow(path, mark).data) return pending(this.#remote);
    const [doing, tone, symbol] = phase(work);
    return h(
      ".scroll.transcript",
      {
        tabindex: 0,
        onscroll: ({ target: { scrollHeight, scrollTop, clientHeight } }) => {
          this.#isFollowing = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
        },
        onDraw: (element) => this.#isFollowing && element.scrollTo(0, element.scrollHeight),
      },
      !work.keeps_transcript &&
        notice(
          "quiet",
          "This repository keeps no transcripts, so prompts and replies are not shown.",
        ),
      this.#hasEarlier &&
        h(
          "p.loading",
          commandButton({ label: "Show earlier", run: () => this.#loadEarlier(path) }),
        ),
      h(
        "ol",
        this.#rows.map((row) => row.node),
      ),
      work.active && h("p.now", icon(symbol, tone), doing),
    );
  }

  async #loadNewer(path) {
    if (!this.#rows.length) {
      const { events, more } = await get(path);
      [this.#rows, this.#hasEarlier] = [events.map(row), more];
      return true;
    }
    for (let more = true; more;) {
      const page = await get(`${path}&after=${this.#rows.at(-1).sequence}`);
      this.#rows.push(...page.events.map(row));
      more = page.more;
    }
    return true;
  }

  async #loadEarlier(path) {
    const before = this.#rows[0].sequence;
    try {
      const { events, more } = await get(`${path}&before=${before}`);
      if (before !== this.#rows[0].sequence) return; // it was asked for twice
      [this.#rows, this.#hasEarlier] = [[...events.map(row), ...this.#rows], more];
      redraw();
    } catch (error) {
      toast(error.message, "bad");
    }
  }
}

function row({ sequence, at, label, text, tone }) {
  const look = SPEAKERS.includes(label) ? `is-${label}` : VERBATIM.includes(label) ? "code" : "";
  const name = label === "github" ? "GitHub" : words(label);
  const node = h(
    "li",
    { key: sequence },
    h("span.label", { class: tone === "plain" ? "quiet" : tone }, name),
    h("p.prose", { class: look }, text),
    h("time.when", clock(at)),
  );
  return { sequence, node };
}
