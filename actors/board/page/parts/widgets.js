// The small pieces that every view is made of.

import { h } from "../lib/dom.js";
import { age, clock, dollars } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { copy } from "./toasts.js";

const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const KEY_NAMES = { Enter: "↵", Escape: "Esc", ArrowDown: "↓", ArrowUp: "↑", Mod: MOD };

export const keycaps = (key) =>
  h(
    "span.keys",
    key.split(/[ +]/).map((part) => h("kbd", KEY_NAMES[part] ?? part)),
  );

/** A command as a button. `disabled` keeps its place in the tab order. */
export const commandButton = ({ label, short, keys, run, look, disabled }) =>
  h(
    "button.button",
    { key: label, type: "button", class: look, "aria-disabled": Boolean(disabled), onclick: run },
    short ?? label,
    keys && h("span", { "aria-hidden": true }, keycaps(keys[0])),
  );

export const badge = (text, tone = "quiet", symbol) =>
  h("span.badge", { class: tone }, symbol && icon(symbol), text);

/** Devplane's own explanations put code between backticks. */
export const withCode = (text) =>
  text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code.inline", part) : part));

/** Only a web address becomes a link. Any other is shown, and cannot be followed. */
export const outsideLink = (url, text) =>
  /^https?:\/\//i.test(url)
    ? h("a.outside", { href: url, title: url, target: "_blank", rel: "noreferrer" }, text)
    : h("span", { title: url }, text);

export const when = (at) => h("time.when", { title: clock(at) }, age(at));

export const cost = (amount, isPartial = false) =>
  amount == null
    ? h("span.unknown", { title: "The agent has reported no cost" }, "unknown")
    : h(
        "span",
        { title: isPartial ? "Or more: it ran while the daemon was down" : null },
        dollars(amount),
        isPartial && h("span.unknown", "+"),
      );

export const copyable = (text, what = "the command", key = null) =>
  h(
    ".copyable",
    h("code", text),
    h(
      "button.bare",
      { "aria-label": `Copy ${what}`, title: `Copy ${what}`, onclick: () => copy(text, what) },
      key && h("span", { "aria-hidden": true }, keycaps(key)),
      icon("copy"),
    ),
  );

export const notice = (tone, ...children) =>
  h(".notice", { class: tone }, icon(tone === "quiet" ? "dot" : "warning"), h("div", children));

export const section = (title, ...children) => h("section.section", h("h3", title), children);

/** Says why there is nothing here, and teaches the command that changes that. */
export const empty = (symbol, title, text, ...commands) =>
  h(
    ".empty",
    icon(symbol),
    h("h2", title),
    h("p", text),
    commands.map((each) => copyable(each)),
  );

export const noMatch = () => empty("search", "Nothing matches", "Try fewer words or filters.");

/** What to show in place of a Remote that has no data. */
export const pending = ({ error }) =>
  error ? empty("warning", "This cannot be shown", error) : h("p.loading", "Loading…");

export const toolbar = (title, ...children) => h("header.toolbar", h("h1", title), children);

export const searchBox = (label, value, change) =>
  h(
    "label.search",
    icon("search"),
    h("input", {
      type: "search",
      value,
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
      spellcheck: "false",
      oninput: (event) => change(event.target.value),
    }),
    h("span", { "aria-hidden": true }, keycaps("/")),
  );

export const searchCommand = {
  keys: ["/"],
  label: "Search this view",
  run: () => document.querySelector(".search input")?.select(),
};

/** `choices` are [value, text] pairs. */
export const segmented = (label, choices, chosen, choose) =>
  h(
    ".segmented",
    { role: "group", "aria-label": label },
    choices.map(([value, text]) =>
      h("button", { "aria-pressed": value === chosen, onclick: () => choose(value) }, text),
    ),
  );

export const select = (props, choices, chosen, choose) =>
  h(
    "select",
    { ...props, value: chosen, onchange: (event) => choose(event.target.value) },
    choices.map(([value, text]) => h("option", { key: value, value }, text)),
  );

export const groupHeading = (symbol, title, number, ...rest) =>
  h("h2.group", symbol && icon(symbol), h("span", title), h("span.number", number), rest);

/** Rows of [term, description]. */
export const facts = (rows) =>
  h(
    "dl.facts",
    rows.filter((row) => row?.[1]).map(([term, text]) => [h("dt", term), h("dd", text)]),
  );
