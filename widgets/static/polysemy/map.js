// The map of a word's uses. Between two layers, the points glide along straight lines.

import { clamp, svg, replace, setAttributes, setText } from "../frame/dom.js";
import { onArrows } from "../frame/keyed.js";
import { colourOf, isTyped } from "./sentence.js";

const TRAIL_LAYERS = 1.5;
const LINKED_NEIGHBOURS = 5;

export class UseMap {
  /** `onHover(index or null, event)` and `onPick(index)` report on the points. */
  constructor(page, host, { onHover, onPick }) {
    this.page = page;
    this.trails = svg("g", { class: "trails" });
    this.links = svg("path", { class: "links" });
    this.dots = svg("g");
    this.journey = svg("path", { class: "journey" });
    this.ring = svg("circle", { class: "ring" });
    this.selection = svg("g");
    this.caption = svg("text", { class: "caption", "text-anchor": "middle" });
    const step = onArrows((across, down) => {
      onPick(this.focus === null ? 0 : (this.focus + across + down + this.points.length) % this.points.length);
    });
    this.node = svg("svg", {
      class: "lab-fill map", tabindex: 0, role: "application",
      "aria-label": "Map of the word's uses. The arrow keys select the next and the previous one.",
      onpointermove: (event) => onHover(this.under(event), event),
      onpointerleave: () => onHover(null),
      onclick: (event) => this.under(event) !== null && onPick(this.under(event)),
      onkeydown: step,
    }, this.trails, this.links, this.dots, this.selection, this.caption);
    host.append(this.node);
  }

  /** Fit the frame to the points that make the map, so that a typed one never moves it. */
  load(side, points) {
    const { clientWidth: width, clientHeight: height } = this.node.parentNode;
    const em = this.page.em;
    const size = `${width} ${height} ${em}`;
    if (side === this.side && size === this.size) return;
    Object.assign(this, { side, points, size, em });
    const [low, high] = [[Infinity, Infinity], [-Infinity, -Infinity]];
    for (let layer = 0; layer < side.layers; layer++) {
      side.positions.row(layer).subarray(0, 2 * side.fixed).forEach((value, index) => {
        low[index % 2] = Math.min(low[index % 2], value);
        high[index % 2] = Math.max(high[index % 2], value);
      });
    }
    const room = [width, height];
    const scale = Math.min(...room.map((length, axis) => (length - 2 * em) / Math.max(high[axis] - low[axis], 0.05)));
    this.pixels = side.positions.values.map((value, index) => {
      const axis = index % 2;
      return clamp(room[axis] / 2 + scale * (value - (low[axis] + high[axis]) / 2), em / 2, room[axis] - em / 2);
    });
    this.radius = em * clamp(Math.sqrt((width * height) / side.fixed) / (7 * em), 0.16, 0.45);
    while (this.dots.childElementCount > points.length) this.dots.lastChild.remove();
    this.circles = points.map((point, index) => setAttributes(this.dots.children[index] ?? this.dots.appendChild(svg("circle")), {
      class: isTyped(point) ? "use typed" : "use", "data-id": point.id,
      r: isTyped(point) ? 0.45 * em : this.radius, fill: colourOf(point),
    }));
    const isOneDot = side.layers === 1 && high[0] - low[0] < 1e-3 && side.fixed > 1;
    setText(this.caption, isOneDot ? `${side.fixed} sentences, one dot` : "");
    setAttributes(this.caption, { x: width / 2, y: height / 2 + 2.2 * em });
  }

  /** The pixel position of a point at a layer, which need not be a whole number. */
  at(index, layer) {
    const below = Math.floor(layer);
    const [from, to] = [below, Math.ceil(layer)].map((whole) => 2 * (whole * this.points.length + index));
    return [0, 1].map((axis) => this.pixels[from + axis] + (layer - below) * (this.pixels[to + axis] - this.pixels[from + axis]));
  }

  route(index, from, to) {
    const stops = [from];
    for (let layer = Math.floor(from) + 1; layer < to; layer++) stops.push(layer);
    return `M${[...stops, to].map((layer) => this.at(index, layer).map((value) => value.toFixed(1))).join("L")}`;
  }

  under(event) {
    const box = this.node.getBoundingClientRect();
    let [nearest, least] = [null, 1.2 * this.em];
    this.points.forEach((_, index) => {
      const [x, y] = this.at(index, this.layer);
      const distance = Math.hypot(x - event.clientX + box.left, y - event.clientY + box.top);
      if (distance < least) [nearest, least] = [index, distance];
    });
    return nearest;
  }

  /** `sense` is the only one to show in full colour, or null. With no `focus`, all dots are faint. */
  paint({ layer, focus, sense, trails = this.page.settings.trails }) {
    Object.assign(this, { layer, focus });
    const routes = new Map();
    this.points.forEach((point, index) => {
      const [x, y] = this.at(index, layer);
      const faint = sense === null ? focus === null : point.sense !== sense;
      setAttributes(this.circles[index], { cx: x, cy: y });
      this.circles[index].classList.toggle("faint", faint);
      if (!trails || faint) return;
      const route = this.route(index, Math.max(0, layer - TRAIL_LAYERS), layer);
      routes.set(colourOf(point), (routes.get(colourOf(point)) ?? "") + route);
    });
    replace(this.trails, [...routes].map(([stroke, d]) => svg("path", { stroke, d })));
    const isMarked = focus !== null && (!this.page.figure?.panel || this.page.settings.selected !== "" || this.page.data.lineup);
    replace(this.selection, isMarked && [this.journey, this.ring]);
    if (!isMarked) return this.links.setAttribute("d", "");

    const [x, y] = this.at(focus, layer);
    const nearest = [...this.side.sentences.indices.row(Math.round(layer), focus)].slice(0, LINKED_NEIGHBOURS);
    this.links.setAttribute("d", nearest.map((other) => `M${x},${y}L${this.at(other, layer)}`).join(""));
    this.journey.setAttribute("d", trails ? this.route(focus, 0, layer) : "");
    setAttributes(this.ring, { cx: x, cy: y, r: 0.55 * this.em, fill: colourOf(this.points[focus]) });
  }
}
