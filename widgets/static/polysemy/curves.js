// Sense separation and self-similarity by layer.

import { chart } from "../frame/chart.js";
import { el, replace } from "../frame/dom.js";
import { DOTTED, level, line, note } from "../frame/marks.js";
import { fixed, percent } from "../frame/numbers.js";

export class Curves {
  constructor(page, host, { onLayer }) {
    Object.assign(this, { page, onLayer });
    this.key = el("div", { class: "key" });
    this.plot = el("div", { class: "lab-fill" });
    host.append(el("div", { class: "lab-fill curves" }, this.key, el("div", { class: "lab-content" }, this.plot)));
  }

  paint(side, layer) {
    const { page } = this;
    const look = [layer, page.root.dataset.theme, this.plot.clientWidth, this.plot.clientHeight].join();
    if (!this.plot.clientWidth || (side === this.side && look === this.look)) return;
    Object.assign(this, { side, look });
    const entry = (kind, value, text, title) => el("span", { class: kind, title }, el("b", {}, value), ` ${text}`);
    replace(this.key,
      side.separation
        ? entry("separation", percent(side.separation[layer]), "right sense", "How often a use's nearest other use has its sense (leave-one-out)")
        : el("small", {}, side.selfSimilarity ? "No senses to score" : "The curves need two uses or more"),
      side.selfSimilarity && entry("similarity", fixed(side.selfSimilarity[layer]), "self-similarity",
        `The mean cosine between uses, less ${fixed(side.anisotropy[layer])} for any two words (anisotropy)`));

    const curve = (values, write, style) => values && line(values.map((value, each) => [each, value]), {
      ...style, width: 2.5, radius: (each) => (each === layer ? 0.3 : 0.14), onPick: this.onLayer,
      tip: (each) => `layer ${each}: ${write(values[each])}`,
    });
    chart(page, this.plot, {
      label: "Sense separation and self-similarity by layer", explore: true, margins: { right: 0.2, top: 0.3 },
      across: { low: -0.4, high: side.layers - 0.6, whole: true, title: page.figure?.panel && "layer" },
      up: { low: Math.min(0, ...(side.selfSimilarity ?? [])) - 0.02, high: 1.05, ticks: [0, 0.5, 1] },
      marks: [
        side.separation && [
          level(side.majority, { colour: "accent", dash: DOTTED }),
          note([0.07 * side.layers - 0.4, side.majority], `majority: ${percent(side.majority)}`, { colour: "accent", anchor: "start", drop: 0.95 }),
        ],
        curve(side.separation, percent, { colour: "accent" }),
        curve(side.selfSimilarity, fixed, { colour: "muted", diamond: true }),
      ],
    });
  }
}
