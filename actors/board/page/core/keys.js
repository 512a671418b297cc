// Turns key presses into commands. A command is {keys, label, run}, and may be marked `repeats`
// (a held key runs it again) or `quiet` (it is left out of the palette).

import { state } from "./state.js";
import { mayBeTyping, suspectTyping } from "./steady.js";

const PREFIX = "g";
const PREFIX_MS = 1_500;
const MODIFIERS = ["Shift", "Control", "Alt", "Meta", "CapsLock"];

export function listenForKeys(commands) {
  let prefixAt = -Infinity;
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing || event.altKey || state.dialog) return;
    if (MODIFIERS.includes(event.key)) return;
    const isChord = event.ctrlKey || event.metaKey;
    if (event.repeat && event.key === "Enter" && event.target.matches("button"))
      event.preventDefault();
    if (!isChord && belongsToTarget(event)) return;
    const prefix = event.timeStamp - prefixAt < PREFIX_MS ? `${PREFIX} ` : "";
    const key = isChord ? `Mod+${event.key}` : prefix + event.key;
    prefixAt = key === PREFIX ? event.timeStamp : -Infinity;
    const command = commands().find((each) => each.keys?.includes(key));
    const isCharacter = !isChord && /^\S$/u.test(event.key);
    const isStray = command ? command.disabled && mayBeTyping() : key !== PREFIX;
    if (isCharacter && isStray) suspectTyping();
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) command.run();
  });
}

function belongsToTarget({ target, key }) {
  if (!target.matches("input, textarea, select")) {
    return key === "Enter" && target.matches("a, button, summary");
  }
  if (key === "Escape" || (key === "Enter" && target.type === "search")) {
    document.querySelector("main").focus();
  }
  return true;
}
