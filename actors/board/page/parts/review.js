// What this browser remembers of a review: comments not yet sent, viewed files, and the last look.

import { editDraft } from "../core/drafts.js";
import { redraw } from "../core/state.js";
import { everyTab } from "../core/storage.js";
import { randomHex } from "../core/token.js";
import { count } from "../lib/format.js";

const KEPT_MS = 90 * 86_400_000;
const MAX_QUOTED = { lines: 60, characters: 300 };

const all = () => everyTab.get("reviews") ?? {};
const review = (id) => ({ comments: [], viewed: {}, ...all()[id] });

function change(id, changes) {
  const recent = Object.entries(all()).filter(([, { at }]) => Date.now() - at < KEPT_MS);
  const changed = { ...review(id), ...changes, at: Date.now() };
  everyTab.set("reviews", { ...Object.fromEntries(recent), [id]: changed });
}

export const isViewed = (id, { path, fingerprint }) => review(id).viewed[path] === fingerprint;

export function markViewed(id, { path, fingerprint }, viewed) {
  change(id, { viewed: { ...review(id).viewed, [path]: viewed ? fingerprint : undefined } });
  redraw();
}

/** Called while drawing `now`. Returns the last different version of `what` that was on screen. */
export function lookedBefore(id, what, now, counts = true) {
  const { last, earlier } = review(id)[what] ?? {};
  if (last === now) return earlier;
  if (counts && !document.hidden) change(id, { [what]: { last: now, earlier: last } });
  return last;
}

export const comments = (id) => review(id).comments;
export const writtenComments = (id) => comments(id).filter(({ text }) => text.trim());

function setComments(id, list) {
  change(id, { comments: list });
  editDraft(id, {}); // it is another message now
}

/** Names a line in whichever way a diff is cut or expanded. */
export const lineKey = ([, old, fresh]) => (fresh ? `+${fresh}` : `-${old}`);

/** The lines are copied now, so a diff that changes later cannot change what is sent. */
export function addComment(id, path, lines) {
  const kept = lines.map(([, , number]) => number).filter(Boolean);
  const numbers = kept.length ? kept : lines.map(([, number]) => number);
  const span = numbers.length > 1 ? `lines ${numbers[0]}–${numbers.at(-1)}` : `line ${numbers[0]}`;
  const clipped = (text) =>
    [...text].slice(0, MAX_QUOTED.characters).join("") +
    ([...text].length > MAX_QUOTED.characters ? "…" : "");
  const quoted = lines.slice(0, MAX_QUOTED.lines).map(([mark, , , text]) => mark + clipped(text));
  if (lines.length > quoted.length)
    quoted.push(`[and ${count(lines.length - quoted.length, "more line")}]`);
  const comment = {
    key: randomHex(4),
    path,
    place: `${path}, ${kept.length ? "" : "removed "}${span}`,
    under: [lineKey(lines.at(-1)), lines.at(-1)[3]],
    quoted,
    text: "",
  };
  setComments(id, [...writtenComments(id), comment]);
  return comment;
}

export const editComment = (id, key, text) =>
  setComments(
    id,
    comments(id).map((each) => (each.key === key ? { ...each, text } : each)),
  );

/** Keeps any that has been edited since it was read. */
export function dropComments(id, read) {
  const isRead = (each) => read.some(({ key, text }) => key === each.key && text === each.text);
  setComments(
    id,
    comments(id).filter((each) => !isRead(each)),
  );
}

/** One message, in which each comment has its own file, lines and quotation. */
export function reviewMessage(text, list) {
  const each = list.map(({ place, quoted, text: said }) =>
    [
      `A review comment on ${place}:`,
      quoted.map((line) => `> ${line}`).join("\n"),
      said.trim(),
    ].join("\n\n"),
  );
  return [text, ...each].filter((part) => part.trim()).join("\n\n---\n\n");
}
