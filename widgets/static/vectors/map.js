// The rows of W1 on fixed axes. The dots glide to where the step has them, and the map zooms to fit.

import { colour, replace, shortened, svg } from "../frame/dom.js";
import { leader, placeLabels } from "./labels.js";
import { sizeOf } from "./parts.js";

const GLIDE_MS = 130;
const MOST_STRETCH = 1.4; // of one axis against the other, to fill the panel
const ALL_NAMED = 32; // with more words than this, the commonest and the step's own are named

export class WordMap {
  constructor(page, node) {
    Object.assign(this, { page, node });
  }

  measure() {
    this.size = sizeOf(this.node);
  } // not for each frame: it forces a layout

  load(replay) {
    this.replay = replay;
    const uses = replay.data.words.map(() => 0);
    for (const word of replay.data.sentences.flat()) uses[word]++;
    const named = replay.order.toSorted((a, b) => uses[b] - uses[a]).slice(0, ALL_NAMED);
    this.marks = replay.order.map((word) => {
      const [line, label] = [svg("path", { class: "leader" }), svg("text", { class: "label" })];
      const dot = svg(
        "circle",
        { class: "dot", fill: colour(replay.groupOf[word]), "data-word": replay.data.words[word] },
        svg("title", {}, replay.data.words[word]),
      );
      return { word, line, label, dot, named: named.includes(word) };
    });
    replace(
      this.node,
      ["line", "label", "dot"].map((part) => this.marks.map((mark) => mark[part])),
    );
  }

  /** A word's two coordinates on the plane. */
  place(word) {
    const [row, { axes }] = [this.replay.inputs[word], this.replay.data];
    const length = row.length > 2 ? Math.hypot(...row) : 1; // only directions count for a cosine
    return [0, 1].map((axis) => row.reduce((sum, value, index) => sum + value * axes.at(index, axis), 0) / length);
  }

  /** Where each word belongs now, in pixels. */
  targets() {
    const [size, em] = [this.size, this.page.em];
    const places = this.marks.map(({ word }) => this.place(word));
    const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
    const extent = (values) => [Math.min(...values), Math.max(...values)];
    const [[left, right], [low, high]] = [extent(xs), extent(ys)];
    const fits = [(size[0] - 4 * em) / (right - left || 1), (size[1] - 3 * em) / (high - low || 1)];
    const stretch = this.replay.width > 2 ? MOST_STRETCH : 1;
    const [across, up] = fits.map((fit) => Math.min(fit, stretch * Math.min(...fits)));
    return xs.map((x, index) => ({
      x: size[0] / 2 + across * (x - (left + right) / 2),
      y: size[1] / 2 - up * (ys[index] - (low + high) / 2),
    }));
  }

  /** `step` is the one whose words are picked out, or null while they change too fast to follow. */
  show(step) {
    const [em, targets] = [this.page.em, this.targets()];
    const shown = [];
    this.marks.forEach((mark, index) => {
      const role = step?.given.includes(mark.word) ? "given" : step?.target === mark.word ? "target" : "";
      const grouped = this.replay.groupOf[mark.word] >= 0;
      mark.goal = { ...targets[index], dx: 0, dy: 0 };
      mark.placed = null;
      mark.dot.setAttribute("r", (role === "given" ? 0.45 : grouped ? 0.34 : 0.25) * em);
      mark.dot.classList.toggle("picked", role === "given");
      mark.label.setAttribute("class", `label ${role} ${grouped ? "" : "plain"}`);
      const name =
        mark.named || role ? (mark.name ??= shortened(this.replay.data.words[mark.word], 7 * em, 0.9 * em)) : "";
      if (mark.label.textContent !== name) mark.label.textContent = name;
      if (name) shown.push(mark);
    });
    const points = shown.map(({ goal, label, spot }) => ({
      ...goal,
      text: label.textContent,
      size: 0.9 * em,
      gap: 0.5 * em,
      spot,
    }));
    placeLabels(points, this.size).forEach((placed, index) => {
      Object.assign(shown[index], { placed, spot: placed.spot });
      Object.assign(shown[index].goal, { dx: placed.dx, dy: placed.dy });
    });
    if (!this.frame) this.glide(performance.now() - 16, em);
  }

  glide(before, em) {
    const now = performance.now();
    const ease = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 1 - Math.exp((before - now) / GLIDE_MS);
    let moving = false;
    for (const mark of this.marks) {
      const at = (mark.at ??= { ...mark.goal });
      for (const name of Object.keys(at)) {
        const gap = mark.goal[name] - at[name];
        at[name] += Math.abs(gap) < 0.3 ? gap : gap * ease;
        moving ||= Math.abs(gap) >= 0.3;
      }
      mark.dot.setAttribute("cx", at.x);
      mark.dot.setAttribute("cy", at.y);
      mark.label.setAttribute("x", at.x + at.dx);
      mark.label.setAttribute("y", at.y + at.dy + 0.3 * em);
      mark.line.setAttribute("d", mark.placed ? leader(at, { ...mark.placed, dx: at.dx, dy: at.dy }) : "");
    }
    this.frame = moving && requestAnimationFrame(() => this.glide(now, em));
  }
}
