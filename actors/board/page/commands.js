// Everything that a key or the palette can do right now.

import { projectName } from "./core/projects.js";
import { go, workAddress } from "./core/router.js";
import { state } from "./core/state.js";
import { switchTheme } from "./core/theme.js";
import { firstLine } from "./lib/format.js";
import { openHelp } from "./parts/help.js";
import { openPalette } from "./parts/palette.js";
import { runFileCommand, startCommand } from "./parts/start.js";
import { currentView, VIEWS } from "./views/index.js";

const PAGE_SHARE = 0.85;

export function showPalette() {
  const work = state.work.map((each) => ({
    label: firstLine(each.title),
    hint: `${projectName(each.repository)} · ${each.id}`,
    run: () => go(workAddress(each.id)),
  }));
  // The view's own come second, so that a bare Enter can never allow or approve anything.
  openPalette([...everywhere(), ...inThisView(), ...work].filter((each) => !each.quiet));
}

export const commands = () => (state.marks ? [...inThisView(), ...everywhere()] : []);

const inThisView = () => (state.marks ? currentView().commands().filter(Boolean) : []);

function turnPage(step) {
  const pane = document.querySelector("main .scroll");
  pane?.scrollBy(0, step * PAGE_SHARE * pane.clientHeight);
}

function everywhere() {
  const paging = { repeats: true, quiet: true };
  return [
    startCommand,
    runFileCommand,
    ...[...VIEWS].map(([name, { title, keys }]) => ({
      keys,
      label: `Go to ${title}`,
      run: () => go(`#/${name}`),
    })),
    { label: "Switch between light and dark", hint: "theme", run: switchTheme },
    { keys: ["?"], label: "Keyboard shortcuts", hint: "help", run: openHelp },
    { keys: ["Mod+k", "/"], label: "Command palette", run: showPalette, quiet: true },
    { keys: ["PageDown"], label: "Scroll down", run: () => turnPage(1), ...paging },
    { keys: ["PageUp"], label: "Scroll up", run: () => turnPage(-1), ...paging },
  ];
}
