// The fields of the form that starts work. Each is bound to the draft by its name.

import { draft, editDraft } from "../core/drafts.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { select } from "./widgets.js";

export const DRAFT = "new work";

export const edit = (name) => (value) => editDraft(DRAFT, { [name]: value });
export const field = (label, control) => h("label.field", h("span", label), control);
export const plainly = (names) => names.map((name) => [name, name]);

export const typed = (label, name, placeholder, props = {}) =>
  field(
    label,
    h("input", {
      value: draft(DRAFT)[name] ?? "",
      placeholder,
      spellcheck: "false",
      oninput: (event) => edit(name)(event.target.value),
      ...props,
    }),
  );

/** `choices` are [value, text] pairs, and the first is the default. */
export const chosen = (label, name, choices) =>
  field(label, select({}, choices, draft(DRAFT)[name] ?? choices[0][0], edit(name)));

export const tick = (name, label) =>
  h(
    "label.tick",
    h("input", {
      type: "checkbox",
      checked: draft(DRAFT)[name] ?? false,
      onchange: (event) => edit(name)(event.target.checked),
    }),
    label,
  );

/** A list that grows by choosing, and shrinks by a click on one of its members. */
export function several(label, name, choices) {
  const values = draft(DRAFT)[name] ?? [];
  const textOf = (value) => choices.find(([each]) => each === value)?.[1] ?? value;
  const chip = (value, at) =>
    h(
      "button.button",
      { title: "Remove", onclick: () => edit(name)(values.toSpliced(at, 1)) },
      h("span.clip", textOf(value)),
      icon("cross"),
    );
  const add = (value) => value && edit(name)([...values, value]);
  return h(
    ".several",
    field(label, select({}, [["", values.length ? "Add another…" : "None"], ...choices], "", add)),
    values.map(chip),
  );
}
