// One model in the row of five: its map, and its nearest words for the selected sentence.

import { panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";
import { UseMap } from "./map.js";
import { lacking } from "./sentence.js";

const NEAREST = 6;

export class Column {
  /** `handlers` are onHover and onPick. */
  constructor(page, handlers) {
    this.page = page;
    this.panel = panel("column");
    this.root = this.panel.root;
    this.map = new UseMap(page, this.panel.content, handlers);
    [this.idea, this.score, this.words] = [el("small"), el("p", { class: "score" }), el("ol", { "aria-label": "Nearest other words" })];
    this.panel.content.before(this.idea);
    this.root.append(this.score, this.words);
  }

  load(side) {
    this.side = side;
    this.listed = null;
    this.panel.title.textContent = this.panel.title.title = side.label;
    this.idea.textContent = side.idea;
    this.map.load(side, this.page.data.points);
  }

  paint({ layer, focus, sense }) {
    const { layers, words, notes, separation, majority } = this.side;
    const whole = Math.round(layer);
    this.map.paint({ layer, focus, sense });
    if (this.listed === `${whole} ${focus}`) return;
    this.listed = `${whole} ${focus}`;
    this.panel.aside.textContent = layers > 1 ? `layer ${whole}` : "";
    const isDoubtful = /^(not in|rare)/.test(notes[focus]);
    this.score.classList.toggle("lab-urgent", isDoubtful);
    this.score.title = separation ? `How often a dot's nearest other has its sense. The commonest sense has ${percent(majority)}.` : "";
    replace(this.score, isDoubtful ? el("small", { class: "lab-urgent" }, notes[focus]) : separation && [el("b", {}, percent(separation[whole])), " right sense"]);
    if (focus === null) return replace(this.words, el("li", {}, el("small", {}, lacking(this.page.data))));
    replace(this.words, words
      ? [...words.indices.row(whole, focus)].slice(0, NEAREST).map((word, rank) =>
        el("li", { title: words.examples[word] }, el("span", {}, words.names[word]), el("small", {}, fixed(words.cosines.at(whole, focus, rank)))))
      : el("li", {}, el("small", {}, "Indexing other words…")));
  }
}
