// @ts-check
// Several layers side by side: a map for each, on one scale, in a row for each model.

import { panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { UseMap } from "./map.js";

/** @import { Page } from "../frame/page.js" */

const MOST_IN_A_ROW = 5;

/** A model's layers among those asked for, where any past its top means the top. @param {Page} page @param {any} model @returns {number[]} */
export const layersOf = ({ settings }, model) => [...new Set(/** @type {number[]} */ (settings.layers).map((layer) => Math.min(layer, model.layers - 1)))];

export class Across {
  title = el("h2");
  grid = el("div", { class: "maps" });
  root = el("div", { class: "across" }, this.title, this.grid);
  /** @type {{ box: ReturnType<typeof panel>, map: UseMap, layer: number }[]} */ cells = [];

  /** @param {Page} page @param {any} handlers onHover and onPick */
  constructor(page, handlers) {
    this.page = page;
    this.handlers = handlers;
  }

  load() {
    const { page } = this;
    const { models, points, word } = page.data;
    /** @type {{ model: any, layer: number }[]} */
    const wanted = models.flatMap((/** @type {any} */ model) => layersOf(page, model).map((layer) => ({ model, layer })));
    if (wanted.length !== this.cells.length) {
      this.cells = wanted.map(() => panel("layer")).map((box) => ({ box, map: new UseMap(page, box.content, this.handlers), layer: 0 }));
      replace(this.grid, this.cells.map(({ box }) => box.root));
    }
    const inARow = models.length > 1 ? layersOf(page, models[0]).length : Math.ceil(wanted.length / Math.ceil(wanted.length / MOST_IN_A_ROW));
    this.grid.style.setProperty("--columns", String(inARow));
    this.title.textContent = `“${word}” in ${models.map((/** @type {any} */ { label }) => label).join(" and ")}, layer by layer`;
    wanted.forEach(({ model, layer }, index) => {
      const { box } = Object.assign(this.cells[index], { layer });
      box.title.textContent = models.length > 1 ? `${model.label}, layer ${layer}` : `Layer ${layer}`;
      box.aside.textContent = model.separation ? `${percent(model.separation[layer])} right sense` : "";
    });
    wanted.forEach(({ model }, index) => this.cells[index].map.load(model, points));
  }

  /** @param {{ focus: number | null, sense: number | null }} shown */
  paint(shown) {
    for (const { map, layer } of this.cells) map.paint({ ...shown, layer, trails: false });
  }
}
