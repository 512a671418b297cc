// Links from a piece of work to its run, its rivals and the landing queue.

import { rivalsAddress, runAddress } from "../core/router.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge } from "./widgets.js";

const link = (href, text, symbol) => h("a.kin", { href }, badge(text, "accent", symbol));

export const kinLinks = ({ id, run, task, rivals, in_queue: isQueued }) => [
  run && link(runAddress(run.id), task ? `${task.slice(0, 20)} of its run` : "Its run", "runs"),
  rivals.length > 0 && link(rivalsAddress(id), count(rivals.length, "rival"), "rivals"),
  isQueued && link("#/queue", "In the queue", "queue"),
];
