// Which line replaces which, and which of its words are the change.

import { diffArrays } from "../vendor/jsdiff.js";

const TOKENS = /[\p{L}\p{N}_]+|\s+|./gsu;
const MAX_EDITS = 60;
const LEAST_SHARED = 0.4; // below this the line was rewritten, and picking out words is noise

/** The places of the lines that stand side by side, with null where one has no counterpart. */
export function sideBySide(marks) {
  const rows = [];
  for (const { index, 0: run } of marks.join("").matchAll(/-+(?:\\?\++)?|\++|./gs)) {
    const places = (mark) => [...run].flatMap((each, at) => (each === mark ? index + at : []));
    const [removed, added] = [places("-"), places("+")];
    const height = Math.max(removed.length, added.length);
    for (let at = 0; at < height; at++) rows.push([removed[at] ?? null, added[at] ?? null]);
    if (run.includes("\\")) rows.push([index + run.indexOf("\\"), null]);
    else if (!height) rows.push([index, index]);
  }
  return rows;
}

/** By each replaced or replacing line's place, its counterpart's. */
export const counterparts = (rows) =>
  new Map(
    rows
      .filter(([left, right]) => left !== right && left !== null && right !== null)
      .flatMap((row) => [row, row.toReversed()]),
  );

/** What `text` shares with `other` at the even places, and what it does not at the odd ones. */
export function splitChanged(text, other) {
  const tokens = [other.match(TOKENS) ?? [], text.match(TOKENS) ?? []];
  const parts = [""];
  let shared = 0;
  for (const change of diffArrays(...tokens, { maxEditLength: MAX_EDITS }) ?? []) {
    if (change.removed) continue;
    const words = change.value.join("");
    if (change.added === (parts.length % 2 === 1)) parts.push("");
    parts[parts.length - 1] += words;
    shared += change.added ? 0 : words.trim().length;
  }
  const shorter = Math.min(text.trim().length, other.trim().length);
  return shared > 0 && shared >= LEAST_SHARED * shorter ? parts : [text];
}
