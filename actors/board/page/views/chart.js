// Stacked bars, in plain elements so that they fit any width without being measured.

import { h } from "../lib/dom.js";

const MAX_LABELS = { wide: 8, narrow: 4 };

/** The top of the axis: four round steps that reach the tallest bar. */
function ceiling(tallest, leastStep) {
  const rough = Math.max(tallest / 4, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  return 4 * power * [1, 2, 3, 5, 10].find((step) => step * power >= rough);
}

/**
 * `columns` are {label, parts: [{colour, value}], isUnknown}. A column that `isUnknown` gets a
 * hatched cap of a fixed size: something was spent there, and nobody knows how much.
 */
export function chart({ title, description, columns, format, leastStep, chosen, choose }) {
  const sum = ({ parts }) => parts.reduce((total, part) => total + part.value, 0);
  const top = ceiling(Math.max(...columns.map(sum)), leastStep);
  const every = Math.ceil(columns.length / MAX_LABELS[innerWidth > 560 ? "wide" : "narrow"]);
  const column = ({ label, parts, isUnknown }, place) =>
    h(
      ".column",
      {
        class: place === chosen ? "is-chosen" : "",
        onmousemove: () => place !== chosen && choose(place),
      },
      h(
        ".stack",
        parts.map(
          ({ colour, value }) =>
            value > 0 && h("span.part", { class: colour, "--share": value / top }),
        ),
        isUnknown && h("span.cap.hatched"),
      ),
      (columns.length - 1 - place) % every === 0 && h("span.tick", label),
    );
  return h(
    "section.card.chart",
    { key: title },
    h("h2", title),
    h(
      ".plot",
      { role: "img", "aria-label": description },
      h(
        ".axis",
        [4, 3, 2, 1, 0].map((step) => h("span", format((top * step) / 4))),
      ),
      h(".columns", { onmouseleave: () => choose(null) }, columns.map(column)),
    ),
  );
}
