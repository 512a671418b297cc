// The colours of source code. Prism only cuts text into tokens, so none of it becomes markup.

import { languages, tokenize } from "../vendor/prism.js";

const MAX_LINE = 400; // a grammar can take very long over a longer one
const ALIASES = {
  bash: "zsh bats",
  c: "h",
  cpp: "cc cxx hh hpp",
  css: "scss less",
  elixir: "ex exs",
  hcl: "tf",
  ini: "cfg",
  javascript: "mjs cjs",
  json: "jsonc",
  makefile: "mk gnumakefile",
  markup: "htm vue svelte",
  python: "pyi",
  ruby: "gemfile rakefile",
  rust: "rs",
  typescript: "mts cts",
};
const KINDS = {
  comment: "comment prolog doctype",
  keyword: "keyword atrule important tag selector directive",
  string: "string char regex attr-value triple-quoted-string template-string string-literal",
  constant: "number boolean constant builtin symbol property attr-name key variable",
  name: "function class-name decorator annotation macro table target",
};

const inverted = (table) =>
  new Map(Object.entries(table).flatMap(([to, all]) => all.split(" ").map((from) => [from, to])));
const [LANGUAGE_OF, KIND_OF] = [inverted(ALIASES), inverted(KINDS)];

export function grammarOf(path) {
  const ending = path.split(/[./]/).at(-1).toLowerCase();
  const name = LANGUAGE_OF.get(ending) ?? ending;
  return Object.hasOwn(languages, name) && typeof languages[name] === "object" && languages[name];
}

/** For each of these consecutive lines, its [text, kind] pieces, which add up to the line. */
export function coloured(texts, grammar) {
  const lines = [[]];
  const add = (token, kind) => {
    if (Array.isArray(token)) return token.forEach((each) => add(each, kind));
    if (typeof token !== "string") return add(token.content, KIND_OF.get(token.type) ?? kind);
    token.split("\n").forEach((text, at) => {
      if (at) lines.push([]);
      const last = lines.at(-1).at(-1);
      if (last?.[1] === kind) last[0] += text;
      else lines.at(-1).push([text, kind]);
    });
  };
  add(tokenize(texts.map((text) => (text.length > MAX_LINE ? "" : text)).join("\n"), grammar), "");
  const isWhole = (pieces, text) => pieces?.map(([each]) => each).join("") === text;
  return texts.map((text, at) => (isWhole(lines[at], text) ? lines[at] : [[text, ""]]));
}
