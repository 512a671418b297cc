// The chosen file of a diff, and the lines of it that a person has selected.

import { redraw } from "../core/state.js";
import { isCode } from "../parts/diff-lines.js";
import { lineKey } from "../parts/review.js";

export class DiffCursor {
  file = null;
  #files = [];
  #anchor = null; // lines go by their keys, since more context changes their places
  #head = null;

  over(files) {
    this.#files = files;
    if (!files.includes(this.file)) this.file = null;
  }

  /** The first and the last selected place. */
  get range() {
    const ends = [this.#anchor, this.#head].map((key) => this.file?.placeOf(key));
    return ends[0] >= 0 && this.file.isOpen ? ends.sort((a, b) => a - b) : null;
  }

  get lines() {
    const { range } = this;
    return range ? this.file.lines.slice(range[0], range[1] + 1).filter(isCode) : [];
  }

  /** The file that a key acts on: the chosen one, unless it has been scrolled away. */
  inView() {
    const pane = document.querySelector(".changes")?.getBoundingClientRect();
    const isInView = (file) => {
      const box = this.#element(file)?.getBoundingClientRect();
      return box?.bottom > pane?.top + 1 && box.top < pane.bottom;
    };
    return this.file && isInView(this.file) ? this.file : this.#files.find(isInView);
  }

  select(file, place, isExtending = false) {
    const head = place === null ? null : lineKey(file.lines[place]);
    if (!(isExtending && this.file === file && this.range)) this.#anchor = head;
    [this.file, this.#head] = [file, head];
    redraw();
  }

  clear() {
    this.select(null, null);
  }

  move(step, isExtending = false) {
    if (!this.range) return this.file ? this.jump(step, step < 0) : this.show(this.inView());
    const next = this.file.codeLineFrom(this.file.placeOf(this.#head) + step, step);
    if (next === null) return isExtending || this.jump(step, step < 0);
    this.select(this.file, next, isExtending);
    this.#reveal();
  }

  jump(step, toEnd = false) {
    const file = this.#files[this.#files.indexOf(this.file) + step];
    if (!file || !toEnd) return this.show(file);
    this.select(file, file.codeLineFrom(file.lines.length - 1, -1));
    this.#reveal();
  }

  show(file) {
    if (!file) return;
    this.select(file, file.codeLineFrom(0, 1));
    queueMicrotask(() => this.#element(file)?.scrollIntoView({ block: "start" }));
  }

  /** Pressing on a line's number selects it, and dragging or Shift selects more. */
  press(event, onRelease) {
    const placeOf = ({ target }) => [
      this.#files[target.closest?.("[data-file]")?.dataset.file],
      Number(target.closest?.("[data-line]")?.dataset.line),
    ];
    if (event.button !== 0 || !event.target.matches("[data-line] > .gutter")) return;
    event.preventDefault();
    const [file, line] = placeOf(event);
    this.select(file, line, event.shiftKey);
    const drag = new AbortController();
    const over = (moved) => {
      const [under, head] = placeOf(moved);
      if (under === file && head >= 0) this.select(file, head, true);
    };
    const release = () => {
      drag.abort();
      onRelease();
    };
    addEventListener("mouseover", over, { signal: drag.signal });
    addEventListener("mouseup", release, { signal: drag.signal });
  }

  #element(file) {
    return document.querySelector(`[data-file="${this.#files.indexOf(file)}"]`);
  }

  #reveal() {
    const [file, line] = [this.file, `[data-line="${this.file.placeOf(this.#head)}"]`];
    queueMicrotask(() => {
      const element = this.#element(file);
      (element?.querySelector(line) ?? element)?.scrollIntoView({ block: "nearest" });
    });
  }
}
