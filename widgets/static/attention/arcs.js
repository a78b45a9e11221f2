// A sentence with arrows from each query to its keys: forwards above the line, backwards below it.

import { el, setAttributes, shortened, svg, textWidth } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";

export class Arcs {
  constructor(page, host, { onHover = () => {}, onPick }) {
    Object.assign(this, { page, host, onHover, onPick });
    this.scroller = el("div", { class: "lab-fill scroller" });
    this.lines = svg("g");
    host.append(this.scroller);
  }

  /** Set out the units, as large as they fit. A long text scrolls sideways. */
  layOut(units, { usable = () => true } = {}) {
    const { em } = this.page;
    const room = this.host.clientWidth;
    const labels = units.map(({ label }) => shortened(label, 12 * em, em));
    const natural = labels.map((label) => textWidth(label, em, 600) + 0.35 * em);
    const total = natural.reduce((sum, width) => sum + width, 0);
    const scale = Math.min(1.35, Math.max(0.82, room / total));
    const spare = Math.min(Math.max(0, room - scale * total) / units.length, 3 * em);
    const width = Math.max(room, scale * total);
    this.size = scale * em;
    this.height = this.host.clientHeight - (width > room + 1 ? 16 : 0);
    let left = (width - scale * total - spare * units.length) / 2;
    this.words = new Map(units.map((unit, index) => {
      const wide = scale * natural[index] + spare;
      const x = left + wide / 2;
      left += wide;
      return [unit, { x, node: this.word(unit, labels[index], x, wide, usable(unit)) }];
    }));
    if (!this.picture) this.scroller.append(this.picture = svg("svg", { class: "arcs" }));
    setAttributes(this.picture, { width: Math.floor(width), height: this.height });
    refill(this.picture, this.lines, [...this.words.values()].map(({ node }) => node));
  }

  word(unit, label, x, wide, usable) {
    const { size, height } = this;
    const events = usable && {
      tabindex: 0, role: "button", "aria-label": unit.label, "data-key": unit.start,
      onpointerenter: () => this.onHover(unit), onpointerleave: () => this.onHover(null),
      onclick: () => this.onPick(unit),
      onkeydown: (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.onPick(unit);
      },
    };
    return svg("g", { class: `word${unit.special ? " special" : ""}`, ...events },
      svg("rect", { x: x - wide / 2, y: height / 2 - 0.75 * size, width: wide, height: 1.5 * size, rx: 0.3 * size }),
      svg("text", { x, y: height / 2 + 0.35 * size, "font-size": size }, label));
  }

  /** `links` are { query, key, weight }, with a `colour` and a `note` if wanted. `focus` is marked. */
  paint(links, focus) {
    for (const [unit, { node }] of this.words) node.classList.toggle("focus", unit === focus);
    const ordered = [...links].sort((a, b) => b.key.special - a.key.special || a.weight - b.weight);
    refill(this.lines, ordered.map((link) => this.arrow(link)), ordered.map((link) => link.note && this.note(link)));
  }

  /** Scroll a unit into sight. */
  reveal(unit) {
    const { x } = this.words.get(unit) ?? {};
    const { scrollLeft, clientWidth } = this.scroller;
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - clientWidth / 2;
  }

  arrow({ query, key, weight, colour }) {
    const [from, to] = [query, key].map((unit) => this.words.get(unit).x);
    const up = to >= from ? -1 : 1;
    const base = this.height / 2 + up * 0.8 * this.size;
    const room = this.height / 2 - 0.8 * this.size - 2;
    const thick = 1 + 0.28 * this.size * weight;
    const tip = 3 + 1.1 * thick;
    const rise = up * 1.33 * (room - tip) * (0.2 + 0.8 * Math.sqrt(Math.min(1, Math.abs(to - from) / 600)));
    const start = from === to ? from - 0.7 * this.size : from - up * 0.2 * this.size;
    const end = base + up * tip;
    return svg("g", {
      class: `link${key.special ? " special" : ""}`, opacity: (0.14 + 0.86 * weight ** 0.8).toFixed(2),
      style: colour && `color: ${colour}`, "data-link": `${query.start}>${key.start}`,
    },
    svg("path", { d: `M${start} ${base}C${start} ${end + rise} ${to} ${end + rise} ${to} ${end}`, "stroke-width": thick }),
    svg("path", { class: "tip", d: `M${to} ${base}l${-0.7 * tip} ${up * tip}h${1.4 * tip}z` }));
  }

  /** On the side of the key that its arrow leaves free. */
  note({ query, key, note }) {
    const y = this.height / 2 + (key.start >= query.start ? 0.8 * this.size + 0.8 * this.page.em : -this.size);
    return svg("text", { class: "note", x: this.words.get(key).x, y }, note);
  }
}
