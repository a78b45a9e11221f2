// Word vectors: four screens. The data holds them all, so changing screens needs no Python.

import { button } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count } from "../frame/numbers.js";
import { Screens } from "../frame/screens.js";
import { analogiesScreen } from "./analogies.js";
import { modelControls } from "./models.js";
import { neighboursScreen } from "./neighbours.js";
import { sensesScreen } from "./senses.js";
import { trainingScreen } from "./training.js";

// A screen's `inputs` is a row that stays when there is only an explanation, and its `words` are
// the settings that hold typed words.
const SCREENS = [
  ["training", "Training", trainingScreen],
  ["neighbours", "Neighbours", neighboursScreen],
  ["analogies", "Analogies", analogiesScreen],
  ["senses", "One vector", sensesScreen],
];

function credit(page) {
  const {
    models: [model],
    size: [words, width],
    eligible,
  } = page.data;
  const what = model.offers.includes("context") ? `${model.label}'s embedding table` : model.label;
  const among = eligible < words ? ` Answers come from the ${count(eligible)} that are not rare.` : "";
  return `${what}: ${count(words)} words of ${count(width)} numbers.${among} Cosines are taken in the full space.`;
}

export function create(page) {
  const models = modelControls(page);
  const explanation = el("div", { class: "lab-panel lab-explanation screen" });
  const screens = new Screens(page, SCREENS, {
    onOpen() {
      if (!screens.open.controls) replace(screens.own, models);
      replace(page.body, screens.open.inputs, screens.open.root, explanation);
    },
  });
  page.controls.append(screens.tabs, screens.own);

  function explain({ explanation: sentence, unknown, offered = [] }) {
    const mend = (word) =>
      page.set(
        Object.fromEntries(screens.open.words.filter((name) => page.settings[name] === unknown).map((name) => [name, word])),
      );
    replace(
      explanation,
      el("p", { role: "status" }, sentence),
      el(
        "div",
        { class: "lab-row" },
        offered.map((word) => button(word, () => mend(word), { disabled: !page.live })),
      ),
    );
    page.notice(
      unknown ? "A table has no row for a word outside its vocabulary, and cannot make one up from the spelling." : "",
    );
  }

  function draw() {
    const { open, name } = screens;
    const data = page.data[name];
    page.tip();
    page.credit(credit(page));
    [open.root.hidden, explanation.hidden] = [Boolean(data.explanation), !data.explanation];
    if (data.explanation) explain(data);
    else open.draw(data);
  }

  return { draw, table: () => screens.table(page.data[screens.name]), reset: screens.stop, close: screens.stop };
}
