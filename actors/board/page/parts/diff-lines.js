// The lines of a diff, each [mark, old number, new number, text]. They are drawn in blocks: all at
// once as plain text, which the browser can search, and in colour as each nears the window.

import { redraw } from "../core/state.js";
import { h } from "../lib/dom.js";
import { coloured, grammarOf } from "../lib/syntax.js";
import { counterparts, sideBySide, splitChanged } from "../lib/worddiff.js";

const BLOCK = 50;
const MAX_TOKENISED = 300; // lines at once
const LOOKS = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

export const isCode = ([mark]) => "+- ".includes(mark);

const observers = new WeakMap();
const waiting = new WeakMap();

function whenNear(element, run) {
  const root = element.closest(".scroll") ?? document;
  if (!observers.has(root)) {
    const tell = (entries) =>
      entries.forEach((each) => each.isIntersecting && waiting.get(each.target)());
    observers.set(root, new IntersectionObserver(tell, { root, rootMargin: "400px" }));
  }
  waiting.set(element, run);
  observers.get(root).unobserve(element); // so that it reports afresh
  observers.get(root).observe(element);
}

export class DiffLines {
  #grammar;
  #paired;
  #partners;
  #single;
  #blocks = [];
  #near = new Set();
  #pieces = new Map();

  /** `controls(place)` gives what stands beside a hunk's heading. */
  constructor(path, lines, controls = () => null) {
    Object.assign(this, { lines, controls });
    this.#grammar = grammarOf(path);
    this.#paired = sideBySide(lines.map(([mark]) => mark));
    this.#partners = counterparts(this.#paired);
    this.#single = lines.map((_, place) => [place]);
  }

  /** `selected` is [first, last] place, and `notes` has what goes under a place. */
  render({ isSplit = false, selected, notes = new Map() } = {}) {
    const rows = isSplit ? this.#paired : this.#single;
    const isSelected = (place) => place !== null && place >= selected?.[0] && place <= selected[1];
    return Array.from({ length: Math.ceil(rows.length / BLOCK) }, (_, number) => {
      const own = rows.slice(number * BLOCK, (number + 1) * BLOCK);
      const places = selected || notes.size ? own.flat() : [];
      const name = `${isSplit} ${number}`;
      const isNear = this.#near.has(name);
      const hasNotes = places.some((place) => notes.has(place));
      const look = `${name} ${isNear} ${hasNotes} ${places.filter(isSelected)}`;
      if (this.#blocks[number]?.look !== look || hasNotes) {
        const approach = () => this.#near.has(name) || (this.#near.add(name) && redraw());
        const props = { key: name, "--lines": own.length, class: hasNotes && "has-notes" };
        if (!isNear) props.onDraw = (element) => whenNear(element, approach);
        const drawn = own.map((row) => [
          this.#row(row, isNear, isSelected),
          hasNotes && [...new Set(row)].map((place) => notes.get(place)),
        ]);
        this.#blocks[number] = { look, node: h(".block", props, drawn) };
      }
      return this.#blocks[number].node;
    });
  }

  #row(row, isNear, isSelected) {
    const first = row[0] ?? row[1];
    const [mark, , , text] = this.lines[first];
    if (!isCode([mark])) {
      return h(".line.hunk", h("span.gutter"), h("code", text), this.controls(first));
    }
    const line = (place, side) => {
      if (place === null) return h(".line.is-blank");
      const [mark, old, fresh, text] = this.lines[place];
      const numbers = row.length > 1 ? [null, side ? fresh : old] : [old, fresh];
      return h(
        ".line",
        {
          class: `${LOOKS[mark] ?? ""}${isSelected(place) ? " is-selected" : ""}`,
          "data-line": place,
        },
        h("span.gutter", { "data-old": numbers[0], "data-new": numbers[1] }),
        h("code", isNear ? this.#painted(place) : text),
      );
    };
    return row.length > 1 ? h(".pair", row.map(line)) : line(first);
  }

  /** Its colours, cut wherever a changed word begins or ends. */
  #painted(place) {
    const text = this.lines[place][3];
    const partner = this.lines[this.#partners.get(place)];
    const pieces = this.#grammar ? this.#coloured(place) : [[text, ""]];
    let offset = 0;
    return (partner ? splitChanged(text, partner[3]) : [text]).map((part, at) => {
      const inside = sliced(pieces, offset, (offset += part.length));
      return at % 2 ? h("mark", inside) : inside;
    });
  }

  /** Each side of a hunk is read as a whole, since a string or a comment may span lines. */
  #coloured(place) {
    if (this.#pieces.has(place)) return this.#pieces.get(place);
    const least = place - (place % MAX_TOKENISED);
    const isWithin = (at) => at >= least && at < least + MAX_TOKENISED && this.lines[at];
    let start = place;
    while (isWithin(start - 1) && this.lines[start - 1][0] !== "@") start--;
    const marks = this.lines[place][0] === "-" ? "- " : "+ ";
    const side = [];
    for (let at = start; isWithin(at) && this.lines[at][0] !== "@"; at++) {
      if (marks.includes(this.lines[at][0])) side.push(at);
    }
    const texts = side.map((at) => this.lines[at][3]);
    coloured(texts, this.#grammar).forEach((pieces, at) => this.#pieces.set(side[at], pieces));
    return this.#pieces.get(place);
  }
}

function sliced(pieces, from, to) {
  let end = 0;
  return pieces.map(([whole, kind]) => {
    const start = end;
    end += whole.length;
    const text = whole.slice(Math.max(from - start, 0), Math.max(to - start, 0));
    return text && kind ? h(`span.syntax-${kind}`, text) : text;
  });
}
