// One model's four panels: the map, the rank chart, the nearest sentences and the curves.

import { boxIn, button, panel, segments } from "../frame/controls.js";
import { el, replace, setText } from "../frame/dom.js";
import { count, fixed, range } from "../frame/numbers.js";
import { Curves } from "./curves.js";
import { UseMap } from "./map.js";
import { RankChart } from "./ranks.js";
import { around, lacking, marked, textOf } from "./sentence.js";
import { curveRows, neighbourRows, positions } from "./table.js";

const ROW_EMS = 1.62;

export class Side {
  /** `handlers` are onHover, onPick and onLayer. */
  constructor(page, handlers) {
    Object.assign(this, { page, handlers });
    this.panels = {
      map: panel("map-panel"),
      ranks: panel("ranks-panel", "Nearest other words"),
      sentences: panel("sentences-panel", "Nearest sentences"),
      curves: panel("curves-panel", "Senses by layer"),
    };
    const { map, ranks, sentences, curves } = this.panels;
    this.map = new UseMap(page, map.content, handlers);
    this.ranks = new RankChart(page, ranks.content, handlers);
    const resume = button("Go on indexing", () => page.set({}, { again: true }), { class: "resume lab-unsaved" });
    page.watch(() => {
      const isWhole = page.data?.models.every(({ words }) => words && !words.soFar) ?? true;
      resume.hidden = !page.live || page.working || isWhole;
    });
    ranks.title.after(resume);
    this.curves = new Curves(page, curves.content, handlers);
    this.list = boxIn(sentences, "nearest");
    for (const { title } of [sentences, curves]) { // side by side, these two share a place
      title.after(segments(page, "detail", "Detail", [["sentences", "Nearest sentences"], ["curves", "Senses by layer"]]));
    }
    map.root.table = () => positions(page.data, [this.side], () => [this.map.layer]);
    curves.root.table = () => curveRows(this.side);
    ranks.root.table = () => neighbourRows(this.side.words, range(this.side.layers), this.map.focus, (word) => this.side.words.names[word]);
    sentences.root.table = () => neighbourRows(this.side.sentences, [this.map.layer], this.map.focus, (use) => textOf(page.data.points[use]));
    this.root = el("div", { class: "side" }, Object.values(this.panels).map(({ root }) => root));
  }

  load(side) {
    this.side = side;
    this.listed = null;
    setText(this.panels.map.title, this.page.figure ? `“${this.page.data.word}” in ${side.label}` : side.label);
    if (this.page.figure) this.panels.curves.aside.textContent = this.panels.map.title.textContent;
    this.panels.map.title.title = side.name;
    this.room = Math.max(1, Math.floor(this.list.clientHeight / (ROW_EMS * this.page.em)));
    this.map.load(side, this.page.data.points);
  }

  /** With `dotFirst`, the curves stay as they are for now, and the last sentence's words are hidden. */
  paint({ layer, focus, sense, dotFirst }) {
    const { side, panels } = this;
    const whole = Math.round(layer);
    if (this.listed !== `${whole} ${focus}`) this.listSentences(whole, focus);
    this.listed = `${whole} ${focus}`;
    const where = side.layers > 1 ? `layer ${whole} · ` : "";
    setText(panels.map.aside, where + side.projection.toUpperCase());
    this.map.paint({ layer, focus, sense });
    const wordsFollow = Boolean(dotFirst || (side.wordsFollow && this.page.working && this.ranks.side));
    if (panels.ranks.root.classList.toggle("outdated", wordsFollow)) return;
    const among = side.words && `by cosine, among ${count(side.words.among)} words${side.words.soFar ? " so far" : ""}`;
    setText(panels.ranks.aside, side.notes[focus] || (among ? `${among}${side.layers > 1 ? " · outlined: new at this layer" : ""}` : ""));
    panels.ranks.aside.classList.toggle("lab-urgent", Boolean(side.notes[focus]));
    this.ranks.paint(side, layer, focus);
    this.curves.paint(side, whole);
  }

  listSentences(layer, focus) {
    const { page, side } = this;
    if (focus === null) return replace(this.list, el("p", { class: "lab-explanation" }, lacking(page.data)));
    const rows = [...side.sentences.indices.row(layer, focus)].slice(0, this.room).map((index, rank) => {
      const point = page.data.points[index];
      const [before, word, after] = around(point);
      return el("button", { type: "button", title: textOf(point), onclick: () => this.handlers.onPick(index) },
        el("span", { class: "before" }, el("span", {}, before.replace(/ $/, "\u00a0"))),
        marked(point, word),
        el("span", { class: "after" }, after),
        el("small", {}, fixed(side.sentences.cosines.at(layer, focus, rank))));
    });
    const alone = `No other sentence has “${page.data.word}”: type or paste some.`;
    replace(this.list, rows.length ? rows : el("p", { class: "lab-explanation" }, alone));
  }
}
