// One comment of a review, to read or to write. Every letter is kept as it is typed.

import { update } from "../core/state.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { patch } from "../parts/holds.js";
import { dropComments, editComment } from "../parts/review.js";
import { badge, commandButton } from "../parts/widgets.js";

export const editing = { key: null };

/** One that `isApart` from its lines shows them as they were. */
export function commentCard(workId, comment, isApart = false) {
  const { key, place, text } = comment;
  const close = (isRemoved = !text.trim()) => {
    if (isRemoved) dropComments(workId, [comment]);
    update(editing, { key: null });
    document.querySelector("main").focus();
  };
  const field = h("textarea", {
    value: text,
    rows: 2,
    "aria-label": `Comment on ${place}`,
    placeholder: "What should change here?",
    onMount: (element) => element.focus(),
    oninput: (event) => editComment(workId, key, event.target.value),
    onkeydown(event) {
      const isDone = event.key === "Enter" && (event.ctrlKey || event.metaKey);
      if (event.isComposing || !(isDone || event.key === "Escape")) return;
      event.preventDefault();
      close();
    },
  });
  const isEditing = editing.key === key;
  return h(
    ".comment",
    { key: `comment ${key}` },
    h(
      ".comment-top",
      h("code.grow", place),
      badge("Not sent", "warn"),
      !isEditing && h("button.bare", { onclick: () => update(editing, { key }) }, "Edit"),
      h(
        "button.bare",
        { "aria-label": `Delete the comment on ${place}`, onclick: () => close(true) },
        icon("cross"),
      ),
    ),
    isApart && patch(comment.quoted),
    isEditing
      ? [
          field,
          commandButton({
            label: "Add to the review",
            keys: ["Mod+Enter"],
            look: "primary",
            run: () => close(),
          }),
        ]
      : h("p.prose", text),
  );
}
