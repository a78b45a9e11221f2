// Evidence: four screens. The data holds them all, so moving among them needs no Python.

import { notesButton } from "../frame/notes.js";
import { Screens } from "../frame/screens.js";
import { claimsScreen } from "./claims.js";
import { correctionsScreen } from "./corrections.js";
import { costsScreen } from "./costs.js";
import { tablesScreen } from "./tables.js";

const SCREENS = [
  ["claims", "Claims", claimsScreen],
  ["tables", "The papers' tables", tablesScreen],
  ["costs", "Size and cost", costsScreen],
  ["corrections", "Corrections", correctionsScreen],
];

export function create(page) {
  const screens = new Screens(page, SCREENS);
  page.controls.append(screens.tabs, notesButton(page, () => page.data.notes), screens.own);
  return { draw: () => screens.draw(page.data), table: () => screens.table(page.data) };
}
