// The head finder: every head, sorted by one habit.

import { boxIn, button, choice, explanation, panel } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";
import { percent } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";
import { withLink } from "./carried.js";
import { menu } from "./parts.js";
import { FULL } from "./side.js";

const HABITS = [
  ["link", "word → word"], ["previous", "previous token"], ["next", "next token"], ["same", "same word"],
  ["itself", "itself"], ["separator", "separator"], ["first", "first token"], ["broad", "broad"],
];
const NOTHING_TO_SCORE = {
  same: "No word occurs twice here: repeat one.",
  separator: "This text has no separator: add a comma or a full stop.",
};

export class Finder {
  constructor(page, details, { onHover }) {
    Object.assign(this, { page, details, onHover });
    const pick = (end) => (index) => page.set(this.linkSettings(this.link.with(end, this.side.units[index])));
    this.ends = [menu("From", pick(0)), menu("to", pick(1))];
    this.endsRow = el("div", { class: "lab-row ends" }, this.ends.map(({ root }) => root));
    const box = panel("finder-panel");
    box.root.firstChild.replaceWith(choice(page, "habit", "Find heads", HABITS), this.endsRow);
    this.list = boxIn(box, "scroller ranking");
    this.root = box.root;
  }

  linkSettings([from, to]) { return withLink(this.page, from.start, to.start); }

  scores(side, suggested) {
    const { habit, source, target } = this.page.settings;
    this.endsRow.hidden = habit !== "link";
    if (habit !== "link") {
      const causal = habit === "next" && side.causal && "Under the causal mask, no head sees the next token.";
      const problem = causal || NOTHING_TO_SCORE[habit] || "This needs more words.";
      return side.scores[habit] ? { value: side.scores[habit] } : { problem };
    }
    this.link = [side.unitAt(source) ?? suggested?.query ?? side.units[0],
      side.unitAt(target) ?? suggested?.key ?? side.units[0]];
    const [from, to] = this.link;
    this.ends.forEach((end, index) => end.show(side.units.map(({ label }) => label), this.link[index].at));
    if (!side.whole) return this.details.get(["link", from.at, to.at]);
    return { value: { at: (layer, column) => side.maps.at(layer, column, from.at, to.at) / FULL } };
  }

  /** Gives the heads in order: { layer, column, score }. `suggested` is the link to start with. */
  draw(side, selected, suggested) {
    this.side = side;
    const { value: scores, problem } = this.scores(side, suggested);
    const heads = !scores ? [] : side.everyHead().map((head) => ({ ...head, score: scores.at(head.layer, head.column) }));
    heads.sort((a, b) => b.score - a.score);
    const entry = (head) => button(
      [el("span", {}, `${head.layer + 1}-${head.column + 1}`), bar(head.score), el("b", {}, percent(head.score, { finest: 0 }))],
      () => side.choose(head, "", this.page.settings.habit === "link" && this.linkSettings(this.link)),
      {
        "aria-pressed": String(head.layer === selected.layer && head.column === selected.column),
        "data-key": `${head.layer}-${head.column}`,
        onpointerenter: () => this.onHover(head), onpointerleave: () => this.onHover(null),
      });
    refill(this.list, problem ? explanation(problem) : heads.map(entry));
    return heads;
  }
}
