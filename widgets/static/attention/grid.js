// All layers and heads as a grid of buttons. The arrow keys move through it.

import { clamp, el, replace } from "../frame/dom.js";
import { onArrows } from "../frame/keyed.js";
import { range } from "../frame/numbers.js";
import { paintThumbnails } from "./thumbnails.js";

export class Grid {
  /** `onLayer` makes the layers' numbers buttons. With `summaries`, the mean and the rollout follow the heads. */
  constructor(page, host, { onPick, onHover = () => {}, onLayer, summaries = false }) {
    Object.assign(this, { page, host, onPick, onHover, onLayer, summaries });
    this.root = el("div", { class: "grid", role: "group", "aria-label": "Layers and heads" });
    this.canvas = el("canvas", { hidden: true });
    host.append(el("div", { class: "lab-fill scroller" }, this.root));
  }

  /** Lay the grid out for this side, and give its cells: { layer, column, node, badge }. */
  layOut(side) {
    const columns = side.heads + (this.summaries ? 2 : 0);
    const shape = `${side.layers} ${columns}`;
    if (shape !== this.shape) this.build(side, columns);
    const { em } = this.page;
    const [width, height] = [this.host.clientWidth - 2 * em, this.host.clientHeight - 1.4 * em];
    const size = (room, cells) => clamp(room / cells, 0.9 * em, 8 * em);
    const tall = Math.floor(Math.min(size(width, columns) * 1.3, size(height, side.layers)));
    const wide = Math.floor(Math.min(size(width, columns), 2.5 * tall));
    this.root.style.gridTemplate = `1.2em repeat(${side.layers}, ${tall}px) / 1.8em repeat(${columns}, ${wide}px)`;
    Object.assign(this, { shape, columns, wide, tall });
    return this.cells;
  }

  build(side, columns) {
    this.painted = null;
    this.cells = range(side.layers * columns).map((index) => {
      const place = { layer: Math.floor(index / columns), column: index % columns };
      const badge = el("span", { class: "badge" });
      const node = el("button", {
        type: "button", "aria-label": side.nameOf(place), tabindex: index ? -1 : 0,
        onclick: () => this.onPick(place),
        onpointerenter: (event) => this.onHover(place, event),
        onpointerleave: () => this.onHover(null),
        onkeydown: onArrows((across, down) => this.move(place.layer + down, place.column + across)),
      }, badge);
      return { ...place, node, badge };
    });
    const heading = (column) => el("span", {}, ["mean", "roll"][column - side.heads] ?? column + 1);
    const layerLabel = (layer) => (this.onLayer
      ? el("button", { type: "button", class: "layer", "aria-label": `All of layer ${layer + 1}`,
        onclick: () => this.onLayer(layer) }, layer + 1)
      : el("span", {}, layer + 1));
    replace(this.root, this.canvas, el("span"), range(columns).map(heading),
      this.cells.map(({ layer, column, node }) => [column === 0 && layerLabel(layer), node]));
  }

  move(layer, column) {
    const next = this.cells[layer * this.columns + clamp(column, 0, this.columns - 1)];
    if (!next) return;
    for (const { node } of this.cells) node.tabIndex = node === next.node ? 0 : -1;
    next.node.focus();
    if (!this.onLayer) this.onPick(next); // where a press switches a head off, moving must not
  }

  /** Fill the cells with thumbnails, or clear them. */
  paintMaps(side) {
    this.canvas.hidden = !side;
    const { data, root, settings } = this.page;
    const look = [data.id, root.dataset.theme, settings.sentences, this.wide, this.tall, devicePixelRatio].join();
    if (!side || look === this.painted) return;
    this.painted = look;
    paintThumbnails(this.page, this.canvas, side, this);
  }
}
