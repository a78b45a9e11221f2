// Transfer: seven screens on one race. The data holds them all, so changing screens needs no Python.

import { explanation, modelChoice, segments } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { notesButton } from "../frame/notes.js";
import { dataPicker } from "../frame/picker.js";
import { changedScreen } from "./changed.js";
import { fileScreen } from "./file.js";
import { insideScreen } from "./inside.js";
import { mistakesScreen } from "./mistakes.js";
import { raceScreen } from "./race.js";
import { tryScreen } from "./try.js";
import { waysScreen } from "./ways.js";

// A screen is { controls, root, draw(), table(data) }.
const SCREENS = [
  ["race", "Race", raceScreen],
  ["ways", "Three ways", waysScreen],
  ["try", "Try it", tryScreen],
  ["mistakes", "Mistakes", mistakesScreen],
  ["inside", "Inside", insideScreen],
  ["changed", "What changed", changedScreen],
  ["file", "Your file", fileScreen],
];
const NEED_A_RACE = ["race", "ways", "inside"];
const TASKS = ["classification", "regression", "choice", "tagging", "questions"];

function trainingPicker(page, label) {
  const picker = dataPicker(page, {
    name: "data", label, kind: "examples", accepts: (set) => TASKS.includes(set.task),
    onPick: (data) => page.set({ data, own_data: false, text: "", pair: "", before: [], file: "", cell: [] }),
  });
  page.watch(() => { if (page.data?.race === null && page.settings.own_data) picker.textContent = `${label}: choose to race`; });
  return picker;
}

export function create(page) {
  const trainingData = (label) => trainingPicker(page, label);
  const screens = Object.fromEntries(SCREENS.map(([name, , make]) => [name, make(page, trainingData)]));
  const own = el("div", { class: "lab-row second" });
  const notes = () => [...page.data.notes, ...Object.values(page.data.sheets).flatMap((sheet) => sheet.notes ?? [])];
  const noRace = {
    controls: [], draw: () => page.notice(""), table: () => [],
    root: el("div", { class: "screen no-race" }, explanation("This model has already learned a task, so it has not raced. Choose Data to race it, or open What changed.")),
  };
  // A model that is not one of the usual ones may have learned a task, and is then shown as it is.
  const also = (model) => ({ own_data: !page.spec.extras.pretrained.includes(model) && page.settings.data === page.spec.extras.data, parent: "" });
  let open;

  page.controls.append(
    segments(page, "tab", "Screen", SCREENS.map(([name, title]) => [name, title])),
    notesButton(page, notes), modelChoice(page, "model", "Model", { also }), trainingData("Data"), own);
  page.watch(() => {
    const { tab } = page.settings;
    const screen = page.data?.race === null && NEED_A_RACE.includes(tab) ? noRace : screens[tab] ?? screens.race;
    if (screen === open) return;
    open = screen;
    replace(own, screen.controls);
    own.hidden = !screen.controls.length;
  });

  function draw() {
    page.tip();
    page.recordedBy = "";
    page.credit(page.data.task.credit);
    if (!open.root.parentNode) replace(page.body, open.root);
    const scrolled = [...open.root.querySelectorAll(".sheet, .passage")].map((node) => node.scrollTop);
    open.draw();
    open.root.querySelectorAll(".sheet, .passage").forEach((node, index) => { node.scrollTop = page.working ? scrolled[index] ?? 0 : 0; });
  }

  return { draw, table: () => open.table(page.data) };
}
