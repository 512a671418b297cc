// Everything that a key or the palette can do right now.

import { go, workAddress } from "./core/router.js";
import { state } from "./core/state.js";
import { switchTheme } from "./core/theme.js";
import { firstLine, folderName } from "./lib/format.js";
import { openHelp } from "./parts/help.js";
import { openPalette } from "./parts/palette.js";
import { startCommand } from "./parts/start.js";
import { currentView, VIEWS } from "./views/index.js";

export function showPalette() {
  const work = state.work.map((each) => ({
    label: firstLine(each.title),
    hint: `${folderName(each.repository)} · ${each.id}`,
    run: () => go(workAddress(each.id)),
  }));
  openPalette([...commands().filter((each) => !each.quiet), ...work]);
}

export function commands() {
  if (!state.marks) return [];
  return [
    ...currentView().commands().filter(Boolean),
    startCommand,
    ...[...VIEWS].map(([name, { title, keys }]) => ({
      keys,
      label: `Go to ${title}`,
      run: () => go(`#/${name}`),
    })),
    { label: "Switch between light and dark", hint: "theme", run: switchTheme },
    { keys: ["?"], label: "Keyboard shortcuts", hint: "help", run: openHelp },
    { keys: ["Mod+k", "/"], label: "Command palette", run: showPalette, quiet: true },
  ];
}
