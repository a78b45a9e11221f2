// Recurrent: five screens. The data holds them all, so changing screens needs no Python.

import { modelChoice, textBox } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { Screens } from "../frame/screens.js";
import { directionsScreen } from "./directions.js";
import { fadingScreen } from "./fading.js";
import { gatesScreen } from "./gates.js";
import { mixScreen } from "./mix.js";
import { spellingScreen } from "./spelling.js";

const SCREENS = [
  ["gates", "Gates", gatesScreen],
  ["fading", "LSTM against RNN", fadingScreen],
  ["directions", "Two directions", directionsScreen],
  ["spelling", "Characters", spellingScreen],
  ["mix", "Layer mix", mixScreen],
];

export function create(page) {
  const sentence = textBox(page, "text", "Sentence");
  const screens = new Screens(page, SCREENS, {
    onOpen(name) {
      sentence.hidden = name === "spelling";
      screens.own.classList.toggle("alone", sentence.hidden);
    },
  });
  page.controls.append(
    screens.tabs,
    modelChoice(page, "model", "Model"),
    el("div", { class: "lab-row second" }, sentence, screens.own));
  const shown = () => page.data[screens.name];
  return { draw: () => screens.draw(shown()), table: () => screens.table(shown()) };
}
