// The chosen row of a list. It follows the row's identity, never its position.

import { redraw } from "../core/state.js";

export class Cursor {
  key = null;
  #keys = [];
  #place = 0;

  /** Called while drawing. Unless it `holds`, a row that has gone hands over to its neighbour. */
  over(keys, holds = false) {
    const before = this.#keys;
    this.#keys = keys;
    if (!keys.includes(this.key) && !(holds && this.key !== null)) {
      const after = before.slice(before.indexOf(this.key) + 1).find((key) => keys.includes(key));
      this.key = (this.key === null ? keys[0] : (after ?? keys[0])) ?? null;
    }
    if (keys.includes(this.key)) this.#place = keys.indexOf(this.key);
  }

  choose(key) {
    this.key = key;
    redraw();
  }

  move(step) {
    const place = this.#keys.includes(this.key)
      ? this.#place + step
      : this.#place + Math.min(step, 0);
    this.choose(this.#keys[Math.max(0, Math.min(place, this.#keys.length - 1))] ?? null);
    queueMicrotask(() => {
      const row = document.querySelector("main .row[aria-current=true]");
      row?.focus({ preventScroll: true });
      row?.scrollIntoView({ block: "nearest" });
    });
  }

  /** Only the chosen row is a tab stop, so Tab does not walk through hundreds. */
  rowProps(key) {
    const isChosen = key === this.key;
    const isStop = isChosen || (key === this.#keys[0] && !this.#keys.includes(this.key));
    return { "aria-current": isChosen, tabindex: isStop ? 0 : -1, onclick: () => this.choose(key) };
  }

  commands() {
    return moveCommands((step) => this.move(step));
  }
}

export const moveCommands = (move) => [
  { keys: ["j", "ArrowDown"], label: "Next", run: () => move(1), repeats: true, quiet: true },
  { keys: ["k", "ArrowUp"], label: "Previous", run: () => move(-1), repeats: true, quiet: true },
];

export const scrollCommands = () =>
  moveCommands((step) => document.querySelector("main .scroll")?.scrollBy(0, step * 80));
