// One file of a diff. It is drawn in blocks, each kept until the selection touches it.

import { update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count, whole, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { counterparts, splitChanged } from "../lib/worddiff.js";
import { badge } from "../parts/widgets.js";

const BLOCK = 100;
const LOOKS = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

export const isCode = ([mark]) => "+- ".includes(mark);

export const lineCounts = ({ added, removed }) =>
  h("span.counts", h("span.good", `+${whole(added)}`), h("span.bad", `−${whole(removed)}`));

export class DiffFile {
  isOpen = true;
  #blocks = [];
  #partners = null;

  constructor(file) {
    Object.assign(this, file, { signature: JSON.stringify(file) });
  }

  /** The nearest line of code at or past `place`, going by `step`. */
  codeLineFrom(place, step) {
    while (this.lines[place] && !isCode(this.lines[place])) place += step;
    return this.lines[place] ? place : null;
  }

  render(place, selected) {
    const blocks = this.isOpen ? Math.ceil(this.lines.length / BLOCK) : 0;
    return h(
      "section.file",
      {
        key: `${this.status} ${this.path}`,
        "data-file": place,
        class: this.flags.length ? "is-flagged" : "",
      },
      h(
        "button.file-name",
        { "aria-expanded": this.isOpen, onclick: () => update(this, { isOpen: !this.isOpen }) },
        icon("chevron", "quiet"),
        h("code", this.old_path && `${this.old_path} → `, this.path),
        this.flags.map((kind) => badge(words(kind), "warn", "flag")),
        this.status !== "modified" && badge(words(this.status)),
        this.note && badge(words(this.note)),
        lineCounts(this),
      ),
      Array.from({ length: blocks }, (_, number) => this.#block(number, selected)),
      this.lines_left_out > 0 &&
        h("p.loading", `${count(this.lines_left_out, "more line")} not shown`),
    );
  }

  #block(number, selected) {
    const start = number * BLOCK;
    const [first, last] = selected ?? [0, -1];
    const [from, to] = [Math.max(first, start), Math.min(last, start + BLOCK - 1)];
    const look = from <= to ? `${from} ${to}` : "";
    if (this.#blocks[number]?.look !== look) {
      const lines = this.lines.slice(start, start + BLOCK);
      const rows = lines.map((_, at) =>
        this.#line(start + at, start + at >= from && start + at <= to),
      );
      this.#blocks[number] = {
        look,
        node: h(".block", { key: number, "--lines": lines.length }, rows),
      };
    }
    return this.#blocks[number].node;
  }

  #line(place, isSelected) {
    const [mark, old, fresh, text] = this.lines[place];
    const partner =
      this.lines[(this.#partners ??= counterparts(this.lines.map(([each]) => each))).get(place)];
    return h(
      ".line",
      {
        class: `${LOOKS[mark] ?? ""}${isSelected ? " is-selected" : ""}`,
        "data-line": isCode(this.lines[place]) && place,
      },
      h("span.gutter", { "data-old": old, "data-new": fresh }),
      h("code", partner ? emphasised(text, partner[3]) : text),
    );
  }
}

const emphasised = (text, other) =>
  splitChanged(text, other).map((part, at) => (at % 2 ? h("mark", part) : part));
