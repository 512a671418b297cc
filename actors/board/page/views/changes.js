// A piece of work's diff, and the lines of it that a person has selected.

import { Remote } from "../core/remote.js";
import { redraw } from "../core/state.js";
import { suspectTyping } from "../core/steady.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { attachedQuote, attachQuote, focusComposer } from "../parts/composer.js";
import { moveCommands } from "../parts/cursor.js";
import { flagList } from "../parts/progress.js";
import { toast } from "../parts/toasts.js";
import { empty, keycaps, notice, pending } from "../parts/widgets.js";
import { DiffFile, isCode, lineCounts } from "./diff-file.js";

const MAX_QUOTED = 200;

export class Changes {
  #remote = new Remote({ rest: 1_000 });
  #seen = null;
  #files = [];
  #selection = null; // {file, anchor, head}: places in one file's lines

  get fileCount() {
    return this.#seen?.files.length;
  }

  commands(work) {
    const more = { repeats: true, quiet: true };
    return [
      ...moveCommands((step) => this.#move(step)),
      { keys: ["J"], label: "Select the next line too", run: () => this.#move(1, true), ...more },
      {
        keys: ["K"],
        label: "Select the previous line too",
        run: () => this.#move(-1, true),
        ...more,
      },
      { keys: ["]"], label: "Next file", run: () => this.#jump(1), repeats: true },
      { keys: ["["], label: "Previous file", run: () => this.#jump(-1), repeats: true },
      {
        keys: ["c", "Enter"],
        label: "Comment on the selected lines",
        run: () => this.#comment(work),
      },
      this.#selection && {
        keys: ["Escape"],
        label: "Clear the selection",
        run: () => this.#clear(work),
      },
    ];
  }

  render(work, mark) {
    const { data, error } = this.#remote.follow(`/api/work/${work.id}/diff`, mark);
    if (!data) return pending(this.#remote);
    if (data !== this.#seen) this.#take(data);
    if (!data.files.length && !work.flags.length) {
      return empty(
        "work",
        "No changes yet",
        "Whatever the agent changes in its worktree appears here, committed or not.",
      );
    }
    const total = (name) => data.files.reduce((sum, file) => sum + file[name], 0);
    const whole = h("code", `devplane work diff ${work.id}`);
    const isCut = data.files_left_out > 0 || data.files.some((file) => file.lines_left_out);
    return h(
      ".scroll.changes",
      { tabindex: 0, onmousedown: (event) => this.#press(event, work) },
      error && notice("bad", `This may be out of date: ${error}`),
      work.flags.length > 0 &&
        notice(
          "warn",
          h("strong", "The checks may have been weakened. Look at these first."),
          flagList(work.flags),
        ),
      isCut && notice("warn", "This is too large to show in full. For all of it, run ", whole),
      work.findings &&
        notice("warn", h("strong", "The reviewer's findings"), h("p.prose", work.findings)),
      h(
        ".changes-top",
        h("span", count(data.files.length + data.files_left_out, "file")),
        lineCounts({ added: total("added"), removed: total("removed") }),
        work.actions.includes("say") &&
          h(
            "span.hint",
            "Select lines by their numbers or with ",
            keycaps("j"),
            keycaps("J"),
            " and comment with ",
            keycaps("c"),
          ),
      ),
      this.#files.map((file, place) =>
        file.render(place, this.#selection?.file === file ? this.#range() : null),
      ),
    );
  }

  /** A file that has not changed keeps its drawing, and its selection. */
  #take(data) {
    const before = new Map(this.#files.map((file) => [file.signature, file]));
    this.#files = data.files
      .map((each) => new DiffFile(each))
      .map((file) => before.get(file.signature) ?? file);
    if (!this.#files.includes(this.#selection?.file)) this.#selection = null;
    this.#seen = data;
  }

  #range() {
    const { anchor, head } = this.#selection;
    return [Math.min(anchor, head), Math.max(anchor, head)];
  }

  #select(file, head, isExtending) {
    const anchor = isExtending && this.#selection?.file === file ? this.#selection.anchor : head;
    this.#selection = { file, anchor, head };
    redraw();
  }

  #clear(work) {
    this.#selection = null;
    if (attachedQuote(work.id)) attachQuote(work.id, null);
    redraw();
  }

  #move(step, isExtending = false) {
    if (!this.#selection) return this.#jump(1);
    const { file, head } = this.#selection;
    const next = file.codeLineFrom(head + step, step);
    if (next === null) return isExtending || this.#jump(step, step < 0);
    this.#select(file, next, isExtending);
    this.#reveal();
  }

  #jump(step, toEnd = false) {
    const readable = this.#files.filter((file) => file.isOpen && file.codeLineFrom(0, 1) !== null);
    const file = readable[readable.indexOf(this.#selection?.file) + step];
    if (!file) return;
    this.#select(
      file,
      toEnd ? file.codeLineFrom(file.lines.length - 1, -1) : file.codeLineFrom(0, 1),
    );
    this.#reveal();
  }

  #reveal() {
    const { file, head } = this.#selection;
    const line = `[data-file="${this.#files.indexOf(file)}"] [data-line="${head}"]`;
    queueMicrotask(() => document.querySelector(line)?.scrollIntoView({ block: "nearest" }));
  }

  /** Pressing on a line's number selects it, and dragging or Shift selects more. */
  #press(event, work) {
    const placeOf = ({ target }) => [
      this.#files[target.closest?.("[data-file]")?.dataset.file],
      Number(target.closest?.("[data-line]")?.dataset.line),
    ];
    if (event.button !== 0 || !event.target.matches("[data-line] > .gutter")) return;
    event.preventDefault();
    const [file, line] = placeOf(event);
    this.#select(file, line, event.shiftKey);
    const drag = new AbortController();
    const over = (moved) => {
      const [under, head] = placeOf(moved);
      if (under === file && head >= 0) this.#select(file, head, true);
    };
    const release = () => {
      drag.abort();
      if (work.actions.includes("say")) this.#comment(work);
    };
    addEventListener("mouseover", over, { signal: drag.signal });
    addEventListener("mouseup", release, { signal: drag.signal });
  }

  #comment(work) {
    if (!this.#selection || !work.actions.includes("say")) {
      suspectTyping();
      const why = this.#selection
        ? "This work has no agent to send a comment to."
        : "Select a line first, with j or by its number.";
      return toast(why, "warn");
    }
    const [first, last] = this.#range();
    const { lines, path } = this.#selection.file;
    const chosen = lines.slice(first, last + 1).filter(isCode);
    const kept = chosen.map(([, , number]) => number).filter(Boolean);
    const numbers = kept.length ? kept : chosen.map(([, number]) => number);
    const span =
      numbers.length > 1 ? `lines ${numbers[0]}–${numbers.at(-1)}` : `line ${numbers[0]}`;
    const quoted = chosen.slice(0, MAX_QUOTED).map(([mark, , , text]) => mark + text);
    if (chosen.length > MAX_QUOTED)
      quoted.push(`[and ${count(chosen.length - MAX_QUOTED, "more line")}]`);
    attachQuote(work.id, {
      place: `${path}, ${kept.length ? "" : "removed "}${span}`,
      lines: quoted,
    });
    focusComposer();
  }
}
