// Masking: seven screens. The data holds one of them, and each brings its own row of controls.

import { modelChoice } from "../frame/controls.js";
import { Screens } from "../frame/screens.js";
import { blanksScreen } from "./blanks.js";
import { drawScreen } from "./draw.js";
import { inputScreen } from "./input.js";
import { itselfScreen } from "./itself.js";
import { linked } from "./linked.js";
import { nextScreen } from "./next.js";
import { strategiesScreen } from "./strategies.js";
import { vocabularyScreen } from "./vocabulary.js";

const SCREENS = [
  ["input", "Input", inputScreen],
  ["vocabulary", "Vocabulary", vocabularyScreen],
  ["draw", "Masking", drawScreen],
  ["strategies", "Strategies", strategiesScreen],
  ["blanks", "Blanks", blanksScreen],
  ["itself", "Seeing itself", itselfScreen],
  ["next", "Next sentence", nextScreen],
];

export function create(frame) {
  const page = linked(frame);
  const model = modelChoice(page, "model", "Model");
  const screens = new Screens(page, SCREENS, {
    wanted: () => page.data?.tab ?? page.settings.tab,
    onOpen: (name) => { model.hidden = name === "vocabulary"; },
  });
  page.controls.append(screens.tabs, model, screens.own);
  return { draw: () => screens.draw(page.data), table: () => screens.table(page.data), reset: screens.stop, close: screens.stop };
}
