// The rank chart: a line for each word while it is among the nearest. The current layer's column
// opens wide enough to read from the back row; elsewhere a word is named where it enters.

import { el, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { fixed } from "../frame/numbers.js";
import { lacking } from "./sentence.js";

/** Each unbroken stay of a word in the chart: { word, first, ranks }. */
function stays({ indices }, focus) {
  const all = [];
  let open = new Map();
  for (let layer = 0; layer < indices.shape[0]; layer++) {
    open = new Map([...indices.row(layer, focus)].map((word, rank) => {
      const stay = open.get(word) ?? all[all.push({ word, first: layer, ranks: [] }) - 1];
      stay.ranks.push(rank);
      return [word, stay];
    }));
  }
  return all;
}

export class RankChart {
  constructor(page, host, { onLayer }) {
    this.page = page;
    this.reason = el("span");
    this.waiting = el("p", { class: "lab-fill lab-explanation waiting" }, this.reason);
    this.node = svg("svg", {
      class: "lab-fill ranks", role: "img",
      onpointermove: (event) => this.point(event),
      onpointerleave: () => this.point(null),
      onclick: (event) => onLayer(this.cellAt(event).layer),
    });
    host.append(this.node, this.waiting);
  }

  paint(side, layer, focus) {
    Object.assign(this, { side, layer, focus });
    const ready = focus !== null && side.words?.indices.shape[2] > 0;
    this.waiting.hidden = ready;
    if (!ready) {
      this.reason.textContent = focus === null ? lacking(this.page.data)
        : side.words ? "This model knows none of the other words."
          : "The nearest other words appear here once this model has indexed them.";
      this.node.setAttribute("aria-label", this.reason.textContent);
      return replace(this.node);
    }
    this.measure();
    const all = stays(side.words, focus);
    const now = Math.round(layer);
    const present = new Set(side.words.indices.row(now, focus));
    const kind = (word) => (word === this.pointed ? "pointed" : present.has(word) ? "present" : "");
    const last = [...all].sort((a, b) => kind(a.word).length - kind(b.word).length || (a.word === this.pointed) - (b.word === this.pointed));
    replace(this.node,
      this.axis(now),
      side.layers > 1 && last.map((stay) => this.line(stay, kind(stay.word))),
      this.entryLabels(all, now, kind),
      this.column(now));
    const names = [...present].map((word) => side.words.names[word]);
    this.node.setAttribute("aria-label", `Nearest other words at layer ${now}: ${names.join(", ")}`);
  }

  measure() {
    const { clientWidth: width, clientHeight: height } = this.node.parentNode;
    const em = (this.em = this.page.em);
    const { layers, words } = this.side;
    const [left, open] = [1.1 * em, Math.min(12.5 * em, width / 3)];
    const narrow = layers > 1 ? (width - left - open) / (layers - 1) : open;
    const wide = Math.max(open, (width - left) / layers);
    const share = layers > 1 ? Math.min(narrow, wide) : open;
    let x = layers > 1 ? left : (width - open) / 2;
    this.slots = Array.from({ length: layers }, (_, layer) => {
      const size = share + (layers > 1 ? wide - share : 0) * Math.max(0, 1 - Math.abs(layer - this.layer));
      const scaled = layers > 1 ? (size * (width - left)) / (wide + share * (layers - 1)) : size;
      return { start: x, end: (x += scaled), bend: Math.min(0.24 * scaled, 0.7 * em) };
    });
    this.top = 1.35 * em;
    this.rowHeight = Math.min((height - this.top) / words.indices.shape[2], 2.4 * em);
    this.y = (rank) => this.top + (rank + 0.5) * this.rowHeight;
  }

  axis(now) {
    const size = 0.78 * this.em;
    const every = Math.ceil((1.6 * size) / Math.min(...this.slots.map(({ start, end }) => end - start)));
    const heads = this.slots.map(({ start, end }, layer) => (layer === now || layer % every === 0) && svg("text", {
      class: layer === now ? "now" : "tick", x: (start + end) / 2, y: size + 1, "text-anchor": "middle", "font-size": size,
    }, layer !== now ? String(layer) : this.slots.length > 1 ? `layer ${layer}` : "in every sentence"));
    const ranks = Array.from({ length: this.side.words.indices.shape[2] }, (_, rank) =>
      svg("text", { class: "tick", x: this.slots[0].start - 1.05 * this.em, y: this.y(rank) + 0.35 * size, "font-size": size }, String(rank + 1)));
    return [heads, ranks];
  }

  /** Lines run low in their rows, which leaves room for a name above, except in the open column. */
  lineY(rank, layer) {
    return this.y(rank) + 0.3 * this.rowHeight * Math.min(1, Math.abs(layer - this.layer));
  }

  line({ first, ranks }, kind) {
    let d = "";
    ranks.forEach((rank, step) => {
      const { start, end, bend } = this.slots[first + step];
      const y = this.lineY(rank, first + step);
      d += step ? `C${start},${this.lineY(ranks[step - 1], first + step - 1)} ${start},${y} ${start + bend},${y}` : `M${start + bend / 2},${y}`;
      d += `H${end - bend}`;
    });
    const { start, bend } = this.slots[first];
    return svg("g", { class: `stay ${kind}` }, svg("path", { d }), svg("circle", { cx: start + bend / 2, cy: this.lineY(ranks[0], first), r: 0.16 * this.em }));
  }

  entryLabels(all, now, kind) {
    const size = Math.min(0.8 * this.em, 0.62 * this.rowHeight);
    const names = this.side.words.names;
    const open = this.slots[now];
    const taken = Array.from({ length: this.side.words.indices.shape[2] }, () => [[open.start, open.end]]);
    const right = this.slots.at(-1).end + 0.5 * this.em;
    const weight = (stay) => (stay.word === this.pointed ? 1e3 : 0) + (stay.first === 0 ? 1e2 : 0) + stay.ranks.length;
    return [...all].sort((a, b) => weight(b) - weight(a)).map((stay) => {
      const length = textWidth(names[stay.word], size) + 0.25 * size;
      for (const [step, rank] of stay.ranks.entries()) { // the first place along its line with room
        if (stay.first + step === now) return null;
        const { start, bend } = this.slots[stay.first + step];
        const x = Math.min(start + (step ? bend : 0), right - length);
        if (taken[rank].some(([from, to]) => x < to && from < x + length)) continue;
        taken[rank].push([x, x + length]);
        return svg("text", { class: `entry ${kind(stay.word)}`, x, y: this.lineY(rank, stay.first + step) - 0.36 * size, "font-size": size }, names[stay.word]);
      }
      return null;
    });
  }

  column(now) {
    const { words } = this.side;
    const { start, end, bend } = this.slots[now];
    const [x, width, height] = [start + bend, end - start - 2 * bend, 0.9 * this.rowHeight];
    const size = Math.min(1.08 * this.em, 0.74 * height);
    const before = new Set(now > 0 ? words.indices.row(now - 1, this.focus) : words.indices.row(0, this.focus));
    return [...words.indices.row(now, this.focus)].map((word, rank) => {
      const y = this.y(rank);
      const room = width - 3.3 * size;
      const fitted = Math.max(0.75 * size, Math.min(size, (size * room) / textWidth(words.names[word], size, 600)));
      return svg("g", { class: `pill ${before.has(word) ? "" : "new"}` },
        svg("rect", { x, y: y - height / 2, width, height, rx: 0.3 * this.em }),
        svg("text", { class: "word", x: x + 0.45 * size, y: y + 0.35 * fitted, "font-size": fitted }, shortened(words.names[word], room + 1, fitted, 600)),
        svg("text", { class: "cosine", x: x + width - 0.4 * size, y: y + 0.3 * size, "font-size": 0.8 * size, "text-anchor": "end" },
          fixed(words.cosines.at(now, this.focus, rank))));
    });
  }

  cellAt(event) {
    const box = this.node.getBoundingClientRect();
    const layer = this.slots?.findIndex(({ end }) => event.clientX - box.left < end) ?? 0;
    return { layer: layer < 0 ? this.slots.length - 1 : layer, rank: Math.floor((event.clientY - box.top - this.top) / this.rowHeight) };
  }

  point(event) {
    const { words } = this.side;
    const { layer, rank } = event && words && this.focus !== null ? this.cellAt(event) : {};
    const word = rank >= 0 && rank < words.indices.shape[2] ? words.indices.at(layer, this.focus, rank) : null;
    if (word === null) this.page.tip();
    else {
      const facts = ` is number ${rank + 1} at layer ${layer}, cosine ${fixed(words.cosines.at(layer, this.focus, rank))}`;
      this.page.tip(event, el("b", {}, words.names[word]), facts, el("br"), el("small", {}, words.examples[word]));
    }
    if (word === this.pointed) return;
    this.pointed = word;
    this.paint(this.side, this.layer, this.focus);
  }
}
