// One map as arcs and as a heatmap. Pointing at a word in either shows that word's row in both.

import { explanation, panel } from "../frame/controls.js";
import { percent } from "../frame/numbers.js";
import { Arcs } from "./arcs.js";
import { Heatmap } from "./heatmap.js";
import { MAP_HEADER, mapRows } from "./side.js";

const FAINTEST = 0.05; // lighter weights are left to the heatmap, unless their word is pointed at

export class Pictures {
  constructor(page, { onQuery, onCell }) {
    this.arcsPanel = panel("arcs-panel");
    this.heatPanel = panel("heat-panel", "Heatmap");
    const onHover = (unit) => unit !== this.hovered && this.paint(unit);
    this.arcs = new Arcs(page, this.arcsPanel.content, { onHover, onPick: onQuery });
    this.heatmap = new Heatmap(page, this.heatPanel.content, { onHover, onPick: onCell });
    this.problem = explanation("");
    this.problem.classList.add("cover");
    this.heatPanel.content.append(this.problem);
  }

  /** `found` is what `Side.map` gives. While it is on its way, the last picture stays, faded. */
  draw(side, place, { value: map, problem }, pinned) {
    for (const { content } of [this.arcsPanel, this.heatPanel]) content.classList.toggle("stale", !map && !problem);
    this.problem.hidden = !problem;
    this.problem.textContent = problem ?? "";
    this.arcs.scroller.hidden = Boolean(problem);
    this.arcsPanel.title.textContent = side.nameOf(place);
    if (side.page.figure) {
      for (const { title } of [this.arcsPanel, this.heatPanel]) title.textContent = `${side.model.label} · ${side.nameOf(place)}`;
    }
    if (!map) return;
    for (const { root } of [this.arcsPanel, this.heatPanel]) root.table = () => [MAP_HEADER, ...mapRows(side, place, map)];
    const moved = pinned?.start !== this.pinned?.start;
    Object.assign(this, { map, pinned });
    this.arcs.layOut(side.units);
    this.heatPanel.aside.textContent = `row → column · full colour: ${percent(this.heatmap.draw(map))}`;
    this.paint(null);
    if (moved) this.arcs.reveal(pinned);
  }

  paint(hovered) {
    this.hovered = hovered;
    const { weight, queries, keys } = this.map;
    const focus = [hovered, this.pinned].find((unit) => queries.includes(unit));
    const links = [];
    for (const query of focus ? [focus] : queries) {
      for (const key of keys) {
        const link = { query, key, weight: weight(query, key) };
        if (link.weight >= (focus ? 0.005 : FAINTEST)) links.push(link);
        if (focus && link.weight >= 0.03) link.note = percent(link.weight, { finest: 0 });
      }
    }
    this.arcsPanel.aside.textContent = focus
      ? "one word's weights · click it to pin or release"
      : `weights from ${percent(FAINTEST)} up · forwards above, backwards below`;
    this.arcs.paint(links, focus);
    this.heatmap.mark(focus);
  }
}
