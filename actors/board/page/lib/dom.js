// Describes elements, and brings the document in line with the description. A string only ever
// becomes a text node, with its unseen characters spelled out, so no view can forget to escape.

import { hasUnseen, spelled, splitUnseen } from "./unseen.js";

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "path"];
const PLAIN_ONLY = ["option"];
const LABELS = ["title", "aria-label", "placeholder"];
const NO_PROPS = {};

/** h("a.row.quiet", {href}, ...children). A `key` keeps an element as its siblings move. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = rest[0]?.constructor === Object;
  const { key, class: more, ...props } = hasProps ? rest.shift() : NO_PROPS;
  props.class = [...classes, more].filter(Boolean).join(" ") || null;
  const children = [];
  collect(rest, children, PLAIN_ONLY.includes(tag));
  return new Node(tag || "div", key ?? selector, props, children);
}

class Node {
  constructor(tag, key, props, children, text) {
    Object.assign(this, { tag, key, props, children, text });
  }
}

const textNode = (text) => new Node("#text", "#text", NO_PROPS, [], text);

function collect(child, into, plainOnly) {
  if (child instanceof Node) into.push(child);
  else if (Array.isArray(child)) child.forEach((each) => collect(each, into, plainOnly));
  else if (typeof child === "number") into.push(textNode(String(child)));
  else if (typeof child !== "string" || !child) return;
  else if (!hasUnseen(child)) into.push(textNode(child));
  else if (plainOnly) into.push(textNode(spelled(child)));
  else
    splitUnseen(child).forEach((part, at) => collect(at % 2 ? h("span.unseen", part) : part, into));
}

/** The words that a description shows, so that a search finds whatever is on the page. */
export function textOf(...described) {
  const nodes = [];
  collect(described, nodes, false);
  return nodes.map((node) => node.text ?? textOf(node.children)).join(" ");
}

const drawn = new WeakMap();
let afterwards = [];

/** `onMount(element)` runs once an element is in the document, `onDraw` after each change too. */
export function draw(root, node) {
  patchChildren(root, drawn.get(root) ?? [], [node]);
  drawn.set(root, [node]);
  const due = afterwards;
  afterwards = [];
  due.forEach((run) => run());
}

function patch(before, node) {
  if (before === node) return; // a view kept it, because nothing in it has changed
  if (node.tag === "#text") {
    node.element = before?.element ?? document.createTextNode(node.text);
    if (before && before.text !== node.text) node.element.data = node.text;
    return;
  }
  const element = (node.element = before?.element ?? create(node.tag));
  patchChildren(element, before?.children ?? [], node.children);
  const old = before?.props ?? NO_PROPS;
  for (const name in old) if (!(name in node.props)) setProp(element, name, null, old[name]);
  for (const name in node.props) setProp(element, name, node.props[name], old[name]);
  const { onMount, onDraw } = node.props;
  if (onMount && !before) afterwards.push(() => onMount(element));
  if (onDraw) afterwards.push(() => onDraw(element));
}

const create = (tag) =>
  SVG_TAGS.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);

function setProp(element, name, value, old) {
  if (name === "value" || name === "checked") {
    if (element[name] !== value) element[name] = value; // setting it anew would move the caret
  } else if (value === old || name === "onMount" || name === "onDraw") {
    return;
  } else if (name.startsWith("on")) {
    element[name] = value && ((event) => void value(event)); // returning false would cancel it
  } else if (name.startsWith("--")) {
    element.style.setProperty(name, value);
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, LABELS.includes(name) ? spelled(value) : value);
  }
}

function patchChildren(parent, before, after) {
  const spare = new Map();
  for (const node of before.toReversed()) {
    if (!spare.has(node.key)) spare.set(node.key, []);
    spare.get(node.key).push(node);
  }
  for (const node of after) {
    const like = spare.get(node.key);
    patch(like?.at(-1)?.tag === node.tag ? like.pop() : null, node);
  }
  // Removed first, so that what stays is not moved, which would cost it its focus and scroll.
  for (const left of spare.values()) left.forEach((node) => node.element.remove());
  let next = parent.firstChild;
  for (const { element } of after) {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
}
