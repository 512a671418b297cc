// Which words of a changed line are the change.

const TOKENS = /[\p{L}\p{N}_]+|\s+|./gsu;
const MAX_COMPARISONS = 2_500;
const LEAST_SHARED = 0.4; // below this the line was rewritten, and picking out words is noise

/** Where some lines are replaced by as many others, the place of each one's counterpart. */
export function counterparts(marks) {
  const found = new Map();
  for (const { index, 1: removed, 2: added } of marks.join("").matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      found.set(at, at + removed.length).set(at + removed.length, at);
    }
  }
  return found;
}

/** What `text` shares with `other` at the even places, and what it does not at the odd ones. */
export function splitChanged(text, other) {
  const [own, theirs] = [text.match(TOKENS) ?? [], other.match(TOKENS) ?? []];
  if (own.length * theirs.length > MAX_COMPARISONS) return [text];
  const shared = sharedPlaces(own, theirs);
  if (shared.size < LEAST_SHARED * Math.max(own.length, theirs.length)) return [text];
  const parts = [""];
  own.forEach((token, at) => {
    if (shared.has(at) !== (parts.length % 2 === 1)) parts.push("");
    parts[parts.length - 1] += token;
  });
  return parts;
}

/** The places in `own` of a longest common subsequence. */
function sharedPlaces(own, theirs) {
  const width = theirs.length + 1;
  const longest = new Uint16Array((own.length + 1) * width);
  const from = (i, j) => longest[i * width + j];
  for (let i = own.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      longest[i * width + j] =
        own[i] === theirs[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }
  const shared = new Set();
  for (let i = 0, j = 0; i < own.length && j < theirs.length;) {
    if (own[i] === theirs[j]) {
      shared.add(i++);
      j++;
    } else if (from(i + 1, j) >= from(i, j + 1)) i++;
    else j++;
  }
  return shared;
}
