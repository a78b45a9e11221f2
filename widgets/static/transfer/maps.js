// @ts-check
// Two maps of the same held-out items, before and after training. Pointing at one finds it in both.

import { explain, panel } from "../frame/controls.js";
import { colour, el, replace, svg } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { marked, said } from "./parts.js";

/** @import { Page } from "../frame/page.js" */
/**
 * @typedef {object} Items
 * @property {[string, string, string][]} texts Each has three parts, of which the middle one is marked.
 * @property {any[]} labels Classes, or numbers.
 * @property {(moment: number, item: number) => ArrayLike<number>} at Moment 0 is before, and 1 after.
 * @property {number[] | null} alike For each moment, the share whose nearest neighbour has their label.
 */

const COLOURS = 7;
const NO_ENTITY = "O";

/** Each item's colour, and the legend's entries. @param {any[]} labels @returns {[string[], string[][]]} */
function colouring(labels) {
  if (labels.every((label) => typeof label === "number")) {
    const [low, high] = [Math.min(...labels), Math.max(...labels)];
    const blend = (/** @type {number} */ value) => `color-mix(in srgb, var(--lab-c1) ${(100 * (value - low)) / (high - low || 1)}%, var(--lab-c0))`;
    return [labels.map(blend), [low, high].map((value) => [said(value), blend(value)])];
  }
  const uses = (/** @type {string} */ label) => labels.filter((each) => each === label).length;
  const all = [...new Set(labels)].filter((label) => label !== null).sort((a, b) => uses(b) - uses(a));
  const named = all.filter((label) => label !== NO_ENTITY).slice(0, COLOURS).sort();
  const rest = all.filter((label) => !named.includes(label));
  const entries = named.map((label, index) => [label, colour(index)]);
  if (rest.length) entries.push([rest.length > 1 ? "others" : rest[0], colour(-1)]);
  return [labels.map((label) => colour(named.indexOf(label))), entries];
}

/** The centre and the extent of some numbers. @param {number[]} values */
function extent(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { middle: (low + high) / 2, span: high - low || 1 };
}

export class Maps {
  legend = el("div", { class: "lab-row legend" });

  /** @param {Page} page @param {string[]} titles */
  constructor(page, titles) {
    this.page = page;
    this.panels = titles.map((title) => panel("map", title));
  }

  /** Show a sentence in place of the maps. @param {string} sentence */
  explain(sentence) {
    for (const { aside, content } of this.panels) {
      aside.textContent = "";
      explain(content, sentence);
    }
    replace(this.legend);
  }

  /** @param {Items} items */
  draw(items) {
    const [fills, entries] = colouring(items.labels);
    replace(this.legend, entries.map(([name, fill]) => el("span", { class: "swatch", style: `--own: ${fill}` }, name)));
    for (const moment of [0, 1]) this.drawOne(items, moment, fills);
  }

  /** @param {Items} items @param {number} moment @param {string[]} fills */
  drawOne(items, moment, fills) {
    const [{ em }, { root, content, aside }] = [this.page, this.panels[moment]];
    const [width, height] = [content.clientWidth, content.clientHeight];
    const points = items.labels.map((_, item) => items.at(moment, item));
    root.table = () => [["text", "label", "x", "y"], ...points.map((point, item) => [items.texts[item].join(""), items.labels[item], point[0], point[1]])];
    const [across, up] = [0, 1].map((axis) => extent(points.map((point) => point[axis])));
    const scale = Math.min((width - em) / across.span, (height - em) / up.span);
    aside.textContent = items.alike ? `${percent(items.alike[moment])} beside their own kind` : "";
    aside.title = "The share whose nearest neighbour, in the full space, has the same label";
    replace(content, svg("svg", { class: "lab-fill", role: "img", "aria-label": `The held-out rows ${moment ? "after" : "before"} training` },
      points.map((point, item) => svg("circle", {
        cx: width / 2 + (point[0] - across.middle) * scale, cy: height / 2 - (point[1] - up.middle) * scale,
        r: (width < 22 * em ? 0.22 : 0.3) * em, style: `fill: ${fills[item]}`,
        onpointermove: (/** @type {PointerEvent} */ event) => this.point(items, item, event), onpointerleave: () => this.point(items, -1),
      }))));
  }

  /** @param {Items} items @param {number} item @param {PointerEvent} [event] */
  point({ texts, labels }, item, event) {
    for (const { content } of this.panels) {
      [...content.querySelectorAll("circle")].forEach((dot, place) => dot.classList.toggle("pointed", place === item));
    }
    this.page.tip(event, ...(event ? [el("p", {}, marked(texts[item])), el("small", {}, said(labels[item]))] : []));
  }
}
