// Characters that draw nothing, or that redraw their neighbours, spelled out.

const INVISIBLE = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const PART_OF_EMOJI = String.raw`(?<=\p{Extended_Pictographic})\uFE0F`;
const RUN = new RegExp(String.raw`((?:(?![ \t\n]|${PART_OF_EMOJI})${INVISIBLE})+)`, "u");

const codePoint = (character) =>
  `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

export const hasUnseen = (text) => RUN.test(text);

/** Ordinary text at the even places, and the names of unseen characters at the odd ones. */
export const splitUnseen = (text) =>
  text.split(RUN).map((part, at) => (at % 2 ? [...part].map(codePoint).join(" ") : part));

/** For places that hold only plain text. */
export const spelled = (text) =>
  splitUnseen(text)
    .map((part, at) => (at % 2 ? `‹${part}›` : part))
    .join("");
