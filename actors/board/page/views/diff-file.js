// One file of a diff: its heading, whether it is folded, and the context around its changes.

import { get } from "../core/api.js";
import { redraw, update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { count, whole, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { DiffLines, isCode } from "../parts/diff-lines.js";
import { isViewed, lineKey, markViewed } from "../parts/review.js";
import { toast } from "../parts/toasts.js";
import { badge } from "../parts/widgets.js";

const [USUAL_CONTEXT, MORE_CONTEXT, ALL_CONTEXT] = [3, 20, 20_000];
const FOLDED = { large: "This change is large.", generated: "This file is generated." };

export const lineCounts = ({ added, removed }) =>
  h("span.counts", h("span.good", `+${whole(added)}`), h("span.bad", `−${whole(removed)}`));

export class DiffFile {
  wantsOpen = null; // until a person says
  #drawing = null;
  #places = null;
  #everyLine = null;
  #isFetched = false;

  /** `source` is the address of the diff that it is from, and `subject` what is marked viewed. */
  constructor(workId, file) {
    Object.assign(this, file, { workId, source: "", subject: file });
    this.#show(withGaps(file));
  }

  get isViewed() {
    return isViewed(this.workId, this.subject);
  }

  get isOpen() {
    return this.wantsOpen ?? !(this.isViewed || this.folded);
  }

  toggleOpen() {
    update(this, { wantsOpen: !this.isOpen });
  }

  toggleViewed() {
    this.wantsOpen = null;
    markViewed(this.workId, this.subject, !this.isViewed);
  }

  /** The nearest line of code at or past `place`, going by `step`. */
  codeLineFrom(place, step) {
    while (this.lines[place] && !isCode(this.lines[place])) place += step;
    return this.isOpen && this.lines[place] ? place : null;
  }

  placeOf(key) {
    this.#places ??= new Map(this.lines.map((line, at) => [isCode(line) && lineKey(line), at]));
    return this.#places.get(key);
  }

  /** Shows the unchanged lines with these numbers too. */
  async expand(from, to) {
    this.#everyLine ??= (await this.#fetch(ALL_CONTEXT))?.lines;
    if (!this.#everyLine || !this.lines.some(isCode)) return;
    const isShown = (line) =>
      line[0] !== " " || this.placeOf(lineKey(line)) >= 0 || (line[2] >= from && line[2] <= to);
    const lines = [];
    for (const line of this.#everyLine.filter(([mark]) => mark !== "@")) {
      const gap = lines.at(-1)?.[4];
      if (isShown(line)) lines.push(line);
      else if (gap) gap.to = line[2];
      else lines.push(["@", null, null, "", { from: line[2], to: line[2] }]);
    }
    for (const line of lines.filter((each) => each[4])) {
      line[3] = count(line[4].to - line[4].from + 1, "unchanged line");
    }
    this.#show(lines);
    update(this, { wantsOpen: true });
  }

  render(place, { isCurrent, isSplit, selected, notes, commentCount }) {
    const { isOpen } = this;
    if (isOpen && this.lines_left_out && !this.#isFetched) this.#fetchTheRest();
    const hasTwoSides = !["added", "deleted"].includes(this.status);
    return h(
      "section.file",
      {
        key: `${this.status} ${this.path}`,
        "data-file": place,
        class: `${this.flags.length ? "is-flagged" : ""}${isCurrent ? " is-current" : ""}`,
      },
      h(
        ".file-top",
        h(
          "button.file-name",
          { "aria-expanded": isOpen, onclick: () => this.toggleOpen() },
          icon("chevron", "quiet"),
          h("code", this.old_path && `${this.old_path} → `, this.path),
          this.flags.map((kind) => badge(words(kind), "warn", "flag")),
          this.is_check && !this.flags.length && badge("Part of the checks"),
          this.status !== "modified" && badge(words(this.status)),
          this.note && badge(words(this.note)),
          commentCount > 0 && badge(count(commentCount, "comment"), "accent"),
          lineCounts(this),
        ),
        h(
          "label.viewed",
          h("input", {
            type: "checkbox",
            checked: this.isViewed,
            "aria-label": `Viewed ${this.path}`,
            onchange: () => {
              this.toggleViewed();
              document.querySelector("main").focus(); // a field would keep the keys to itself
            },
          }),
          "Viewed",
        ),
      ),
      isOpen && this.#drawn().render({ isSplit: isSplit && hasTwoSides, selected, notes }),
      !isOpen &&
        !this.isViewed &&
        this.folded &&
        h(
          "p.loading",
          `${FOLDED[this.folded]} `,
          h("button.bare.accent", { onclick: () => this.toggleOpen() }, "Show it"),
        ),
      isOpen &&
        this.lines_left_out > 0 &&
        h(
          "p.loading",
          `${count(this.lines_left_out, "more line")} not shown. For all of them, run `,
          h("code", `devplane work diff ${this.workId}`),
        ),
    );
  }

  #show(lines) {
    [this.lines, this.#drawing, this.#places] = [lines, null, null];
  }

  #drawn() {
    return (this.#drawing ??= new DiffLines(this.path, this.lines, (at) => this.#controls(at)));
  }

  #controls(place) {
    const { from, to } = this.lines[place][4] ?? {};
    if (!(from <= to)) return null;
    const more = (label, first, last) =>
      h("button.bare", { onclick: () => this.expand(first, last) }, label);
    const isLong = to - from >= MORE_CONTEXT;
    return h(
      ".more-context",
      isLong && place > 0 && more(`${MORE_CONTEXT} more below`, from, from + MORE_CONTEXT - 1),
      isLong &&
        place < this.lines.length - 1 &&
        more(`${MORE_CONTEXT} more above`, to - MORE_CONTEXT + 1, to),
      more("Show all", from, to),
    );
  }

  async #fetchTheRest() {
    this.#isFetched = true;
    const file = await this.#fetch(USUAL_CONTEXT);
    if (!file) return;
    this.lines_left_out = file.lines_left_out;
    this.#show(withGaps(file));
    redraw();
  }

  async #fetch(context) {
    const paths = [this.path, this.old_path].filter(Boolean).map((path) => ["path", path]);
    try {
      const { files } = await get(
        `${this.source}&context=${context}&${new URLSearchParams(paths)}`,
      );
      const file = files.find((each) => each.fingerprint === this.fingerprint);
      // Part of a file would drop changes that are on screen now.
      if (file && (context === USUAL_CONTEXT || !file.lines_left_out)) return file;
      toast("No more of this file can be shown here.", "warn");
    } catch (error) {
      toast(error.message, "bad");
    }
  }
}

/** Gives each hunk's heading the numbers of the unchanged lines that it stands for. */
function withGaps({ lines, lines_left_out: isCut, status }) {
  let last = 0;
  const marked = lines.map((line, at) => {
    last = line[2] ?? last;
    return line[0] === "@" ? [...line, { from: last + 1, to: lines[at + 1]?.[2] - 1 }] : line;
  });
  const tail = lines.slice(-USUAL_CONTEXT).filter(([mark]) => mark === " ");
  const mayGoOn = tail.length === USUAL_CONTEXT && !isCut && status !== "added";
  return mayGoOn ? [...marked, ["@", null, null, "", { from: last + 1, to: Infinity }]] : marked;
}
