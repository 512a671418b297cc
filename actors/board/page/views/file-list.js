// The files of a change, with what is left to read.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { lineCounts } from "./diff-file.js";

function symbol(file) {
  if (file.isViewed) return icon("passed", "good");
  return file.flags.length ? icon("flag", "warn") : icon("ring", "quiet");
}

export const fileList = (files, current, choose) =>
  h(
    "ul.file-list",
    files.map((file) => {
      const cut = file.path.lastIndexOf("/") + 1;
      return h(
        "li",
        { key: `${file.status} ${file.path}` },
        h(
          "button",
          { title: file.path, "aria-current": file === current, onclick: () => choose(file) },
          symbol(file),
          h(
            "span.clip.grow",
            file.path.slice(cut),
            cut > 0 && h("span.quiet", ` ${file.path.slice(0, cut - 1)}`),
          ),
          file.isViewed && h("span.for-readers", "viewed"),
          lineCounts(file),
        ),
      );
    }),
  );
