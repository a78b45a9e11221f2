// One map as a heatmap: a row for each query, a column for each key.

import { clamp, el, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { painter } from "../frame/paint.js";
import { quoted } from "./parts.js";

export class Heatmap {
  constructor(page, host, { onHover, onPick }) {
    Object.assign(this, { page, host });
    this.labels = svg("svg", { class: "lab-fill heat-labels" });
    this.marker = el("div", { class: "marker", hidden: true });
    this.canvas = el("canvas", {
      class: "heat", role: "img", "aria-label": "Heatmap: the queries are rows, the keys columns",
      onpointermove: (event) => {
        const [query, key] = this.under(event);
        const value = this.hides(query, key) ? "masked" : percent(this.map.weight(query, key), { digits: 1 });
        page.tip(event, `${quoted(query.label)} → ${quoted(key.label)} `, el("b", {}, value));
        onHover(query);
      },
      onpointerleave: () => {
        page.tip();
        onHover(null);
      },
      onclick: (event) => onPick(...this.under(event)),
    });
    host.append(this.labels, this.canvas, this.marker);
  }

  hides(query, key) { return this.map.causal && key.start >= query.stop; }

  under({ offsetX, offsetY }) {
    const { queries, keys } = this.map;
    const pick = (units, at, size) => units[clamp(Math.floor(at / size), 0, units.length - 1)];
    return [pick(queries, offsetY, this.tall), pick(keys, offsetX, this.wide)];
  }

  /** Gives the largest weight, which has the full colour. */
  draw(map) {
    this.map = map;
    const { weight, queries, keys } = map;
    const size = 0.8 * this.page.em;
    const longest = (units) => Math.min(6 * size, Math.max(...units.map(({ label }) => textWidth(label, size))));
    [this.left, this.top] = [longest(queries) + 8, 0.87 * longest(keys) + 12];
    const [width, height] = [this.host.clientWidth - this.left - 1.5 * size, this.host.clientHeight - this.top];
    this.tall = Math.min(height / queries.length, 4 * size);
    this.wide = Math.min(width / keys.length, 1.5 * this.tall);
    this.left += (width - this.wide * keys.length) / 2;

    // Several cells share a pixel in a long text. It shows the largest, so that thin lines survive.
    const pool = Math.ceil(1.5 / Math.min(this.wide, this.tall));
    const [columns, rows] = [keys, queries].map((units) => Math.ceil(units.length / pool));
    const pooled = new Float32Array(rows * columns);
    queries.forEach((query, row) => keys.forEach((key, column) => {
      const at = Math.floor(row / pool) * columns + Math.floor(column / pool);
      pooled[at] = Math.max(pooled[at], weight(query, key));
    }));
    const most = pooled.reduce((a, b) => Math.max(a, b), 1e-9);
    painter(this.page)(this.canvas, columns, rows, (y, x) => Math.sqrt(pooled[y * columns + x] / most));
    this.canvas.style.cssText = this.box(0, queries.length);
    replace(this.labels, map.causal && this.mask(), this.axes(size));
    return most;
  }

  box(row, rows) {
    const { left, top, wide, tall, map } = this;
    return `left: ${left}px; top: ${top + row * tall}px; width: ${wide * map.keys.length}px; height: ${rows * tall}px`;
  }

  /** The cells that the causal mask forbids, in grey. */
  mask() {
    const { left, top, wide, tall, map } = this;
    const rows = map.queries.map((query, row) => {
      const first = map.keys.findIndex((key) => this.hides(query, key));
      return first < 0 ? ""
        : `M${left + first * wide} ${top + row * tall}H${left + map.keys.length * wide}v${tall}H${left + first * wide}z`;
    });
    return svg("path", { class: "masked", d: rows.join("") });
  }

  /** Where they do not all fit, every second or third label is drawn, each with a tick; beyond that, positions. */
  axes(size) {
    const { left, top, wide, tall, map } = this;
    const spaced = (units, step, draw) => {
      const fitting = Math.ceil(0.95 * size / step);
      const every = fitting > 3 ? 10 * Math.ceil(fitting / 5) : fitting;
      const label = (unit) => (fitting > 3 ? `${unit.start}` : shortened(unit.label, 6 * size, size));
      return units.map((unit, index) => index % every === 0 && draw(label(unit), (index + 0.5) * step));
    };
    return [
      spaced(map.queries, tall, (label, y) => [
        svg("text", { x: left - 6, y: top + y + 0.35 * size, "text-anchor": "end" }, label),
        svg("path", { class: "tick", d: `M${left - 3} ${top + y}h3` })]),
      spaced(map.keys, wide, (label, x) => [
        svg("text", { transform: `translate(${left + x + 0.25 * size} ${top - 5}) rotate(-60)` }, label),
        svg("path", { class: "tick", d: `M${left + x} ${top - 3}v3` })]),
    ];
  }

  mark(query) {
    const row = this.map.queries.indexOf(query);
    this.marker.hidden = row < 0;
    this.marker.style.cssText = this.box(row, 1);
  }
}
