// A piece of work's diff, as something to review.

import { Remote } from "../core/remote.js";
import { redraw, update } from "../core/state.js";
import { suspectTyping } from "../core/steady.js";
import { everyTab } from "../core/storage.js";
import { h } from "../lib/dom.js";
import { count, whole } from "../lib/format.js";
import { moveCommands } from "../parts/cursor.js";
import { flagList } from "../parts/progress.js";
import { addComment, comments, lookedBefore } from "../parts/review.js";
import { toast } from "../parts/toasts.js";
import { empty, keycaps, notice, pending, section, segmented } from "../parts/widgets.js";
import { commentCard, editing } from "./comment.js";
import { DiffCursor } from "./diff-cursor.js";
import { DiffFile, lineCounts } from "./diff-file.js";
import { fileList } from "./file-list.js";

const WIDE = matchMedia("(width > 1100px)");
const VERY_WIDE = matchMedia("(width >= 1700px)");
WIDE.onchange = VERY_WIDE.onchange = redraw;

const isSplit = () => WIDE.matches && (everyTab.get("side by side") ?? VERY_WIDE.matches);

function setSplit(wanted) {
  everyTab.set("side by side", wanted);
  redraw();
}

export class Changes {
  wantsNews = false;
  #all = new Remote({ rest: 1_000 });
  #news = new Remote();
  #earlier = null; // the last look, if it saw something else
  #seen = null;
  #files = [];
  #cursor = new DiffCursor();

  get fileCount() {
    return this.#all.data?.files.length;
  }

  /** Those of the whole change, unless what was last on screen is not that tree. */
  filesOf(tree) {
    return this.#all.data?.look.endsWith(tree) ? this.#all.data.files : null;
  }

  commands(work) {
    const cursor = this.#cursor;
    const more = { repeats: true, quiet: true };
    const onFile = (key, label, run) => ({
      keys: [key],
      label,
      run: () => cursor.inView() && run(cursor.inView()),
    });
    return [
      ...moveCommands((step) => cursor.move(step)),
      { keys: ["J"], label: "Select the next line too", run: () => cursor.move(1, true), ...more },
      {
        keys: ["K"],
        label: "Select the line before too",
        run: () => cursor.move(-1, true),
        ...more,
      },
      { keys: ["]"], label: "Next file", run: () => cursor.jump(1), repeats: true },
      { keys: ["["], label: "Previous file", run: () => cursor.jump(-1), repeats: true },
      { keys: ["c", "Enter"], label: "Comment on the lines", run: () => this.#comment(work) },
      onFile("m", "Mark this file viewed, or not", (file) => this.#toggleViewed(file)),
      onFile("o", "Fold or unfold this file", (file) => {
        file.toggleOpen();
        cursor.show(file);
      }),
      onFile("e", "Show the whole of this file", (file) => file.expand(1, Infinity)),
      WIDE.matches && {
        keys: ["d"],
        label: "Side by side, or not",
        run: () => setSplit(!isSplit()),
      },
      this.#earlier && {
        keys: ["s"],
        label: "Since I last looked, or all changes",
        run: () => update(this, { wantsNews: !this.wantsNews }),
      },
      cursor.file && { keys: ["Escape"], label: "Clear the selection", run: () => cursor.clear() },
    ];
  }

  /** What stands at the top of the side panel. Call it after `render`. */
  side() {
    return this.#files.length > 0 && section(this.#progress(), this.#list());
  }

  render(work, mark) {
    if (work.removed && !work.commit) {
      this.#files = [];
      const back = work.outcome_actions.includes("restore") ? " Restore brings them back." : "";
      return empty("work", "Nothing was committed", `Its changes went with its worktree.${back}`);
    }
    const path = `/api/work/${work.id}/diff`;
    const { data: all, error } = this.#all.follow(path, mark);
    if (!all) return pending(this.#all);
    this.#earlier = lookedBefore(work.id, "diff", all.look, !all.active);
    const isNews = Boolean(this.wantsNews && this.#earlier);
    const source = `${path}?at=${all.look}${isNews ? `&since=${this.#earlier}` : ""}`;
    const data = isNews ? !this.#news.follow(source, "").isBehind && this.#news.data : all;
    this.#take(work, data, source);
    if (!all.files.length && !work.flags.length && !this.#earlier && !comments(work.id).length) {
      return empty(
        "work",
        "No changes yet",
        "Whatever the agent changes in its worktree appears here, committed or not.",
      );
    }
    const { notes, apart } = this.#placeComments(work);
    const onRelease = () => work.actions.includes("say") && this.#comment(work);
    return h(
      ".scroll.changes",
      { tabindex: 0, onmousedown: (event) => this.#cursor.press(event, onRelease) },
      error && !work.active && notice("bad", `This may be out of date: ${error}`),
      work.flags.length > 0 &&
        notice(
          "warn",
          h("strong", "The checks may have been weakened. Look at these first."),
          flagList(work.flags),
        ),
      data?.files_left_out > 0 &&
        notice(
          "warn",
          h(
            "p",
            `${count(data.files_left_out, "more file")} cannot be listed. For all of them, run `,
            h("code", `devplane work diff ${work.id}`),
          ),
        ),
      work.findings &&
        notice("warn", h("strong", "The reviewer's findings"), h("p.prose", work.findings)),
      this.#top(work, isNews),
      !WIDE.matches &&
        this.#files.length > 1 &&
        h("details.card.files-folded", h("summary", this.#progress()), this.#list()),
      !data && pending(this.#news),
      data?.files?.length === 0 && h("p.loading", isNews ? "Nothing is new." : "No changes."),
      apart.length > 0 &&
        section(
          "Comments on lines that have changed, or are not shown",
          apart.map((each) => commentCard(work.id, each, true)),
        ),
      this.#files.map((file, place) => {
        const isCurrent = this.#cursor.file === file;
        return file.render(place, {
          isCurrent,
          isSplit: isSplit(),
          selected: isCurrent ? this.#cursor.range : null,
          notes: notes.get(file),
          commentCount: comments(work.id).filter((each) => each.path === file.path).length,
        });
      }),
    );
  }

  #top(work, isNews) {
    const total = (name) => this.#files.reduce((sum, file) => sum + file[name], 0);
    const choice = (label, off, on, chosen, choose) =>
      segmented(
        label,
        [
          [false, off],
          [true, on],
        ],
        chosen,
        choose,
      );
    return h(
      ".changes-top",
      h("span", count(this.#files.length, "file")),
      lineCounts({ added: total("added"), removed: total("removed") }),
      h(
        "span.hint",
        work.actions.includes("say") && h("span", keycaps("c"), " comment"),
        h("span", keycaps("m"), " viewed"),
      ),
      this.#earlier &&
        choice("Which changes", "All changes", "Since I last looked", isNews, (wantsNews) =>
          update(this, { wantsNews }),
        ),
      WIDE.matches && choice("Layout", "Unified", "Side by side", isSplit(), setSplit),
    );
  }

  #progress() {
    const viewed = this.#files.filter((file) => file.isViewed).length;
    return `${whole(viewed)} of ${count(this.#files.length, "file")} viewed`;
  }

  #list() {
    return fileList(this.#files, this.#cursor.file, (file) => {
      file.wantsOpen = true;
      this.#cursor.show(file);
      document.querySelector("main").focus();
    });
  }

  /** A file that has not changed keeps its drawing, and its selection. */
  #take(work, data, source) {
    if (this.#seen?.[0] === data && this.#seen[1] === this.#all.data) return;
    const signature = (file) => `${file.fingerprint} ${file.flags}`;
    const before = new Map(this.#files.map((file) => [signature(file), file]));
    const inWhole = new Map(this.#all.data.files.map((file) => [file.path, file]));
    this.#files = (data?.files ?? []).map((each) => {
      const file = before.get(signature(each)) ?? new DiffFile(work.id, each);
      const subject = data === this.#all.data ? each : (inWhole.get(each.path) ?? each);
      return Object.assign(file, { source, subject });
    });
    this.#cursor.over(this.#files);
    this.#seen = [data, this.#all.data];
  }

  /** A comment stays under its line only for as long as that line says the same. */
  #placeComments(work) {
    const [notes, apart] = [new Map(), []];
    for (const comment of comments(work.id)) {
      if (!comment.text.trim() && editing.key !== comment.key) continue;
      const [key, text] = comment.under;
      const holds = (file) =>
        file.path === comment.path && file.lines[file.placeOf(key)]?.[3] === text;
      const file = this.#files.find(holds);
      if (!file) {
        apart.push(comment);
        continue;
      }
      const [own, place] = [notes.get(file) ?? new Map(), file.placeOf(key)];
      own.set(place, [...(own.get(place) ?? []), commentCard(work.id, comment)]);
      notes.set(file, own);
    }
    return { notes, apart };
  }

  #toggleViewed(file) {
    file.toggleViewed();
    const after = this.#files.slice(this.#files.indexOf(file));
    this.#cursor.show([...after, ...this.#files].find((each) => !each.isViewed) ?? file);
  }

  #comment(work) {
    const { file, lines } = this.#cursor;
    if (!lines.length || !work.actions.includes("say")) {
      suspectTyping();
      const why = lines.length
        ? "This work has no agent to send a comment to."
        : "Select a line first, with j or by its number.";
      return toast(why, "warn");
    }
    update(editing, { key: addComment(work.id, file.path, lines).key });
  }
}
