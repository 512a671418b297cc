// Something that a view fetches, and fetches again when the stream says that it has changed.

import { get } from "./api.js";
import { redraw, state } from "./state.js";

const REST_FACTOR = 3; // an answer that is slow to make is asked for less often

export class Remote {
  data = null;
  error = null;
  #wanted = null;
  #shown = null;
  #isBusy = false;
  #readyAt = 0;
  #timer = null;

  constructor({ rest = 300, load = get } = {}) {
    Object.assign(this, { rest, load });
  }

  /** Called while drawing. A new path is fetched at once, and a new mark after a rest. */
  follow(path, mark) {
    this.#wanted = { path, version: `${path} ${mark} ${state.connections} ${state.visits}` };
    this.#catchUp();
    return this;
  }

  /** Whether `data` still answers an earlier path. */
  get isBehind() {
    return this.#shown?.path !== this.#wanted?.path;
  }

  async #catchUp() {
    const wanted = this.#wanted;
    if (this.#isBusy || this.#shown?.version === wanted.version) return;
    if (state.connection !== "live") return;
    clearTimeout(this.#timer);
    const started = performance.now();
    if (!this.isBehind && started < this.#readyAt) {
      this.#timer = setTimeout(redraw, this.#readyAt - started + 1);
      return;
    }
    this.#isBusy = true;
    try {
      [this.data, this.error] = [await this.load(wanted.path), null];
    } catch (error) {
      [this.data, this.error] = [this.isBehind ? null : this.data, error.message];
    }
    const now = performance.now();
    this.#readyAt = now + Math.max(this.rest, REST_FACTOR * (now - started));
    [this.#shown, this.#isBusy] = [wanted, false];
    redraw();
  }
}
