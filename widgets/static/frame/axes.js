// @ts-check
// A chart's scales, ticks and margins.

import { shortened, svg, textWidth } from "./dom.js";
import { brief, range, significant } from "./numbers.js";

/**
 * @typedef {object} Axis
 * @property {number} low The value at the left, or at the bottom.
 * @property {number} high
 * @property {string} [title]
 * @property {boolean} [log]
 * @property {number[]} [ticks] By default, round numbers.
 * @property {boolean} [whole] Ticks only at whole numbers.
 * @property {(value: number) => string} [format]
 * @property {string[]} [names] In place of ticks: the names of the places 0, 1, 2 and so on.
 * @property {boolean} [slant] Names across that do not fit are slanted, not cut short.
 * @property {string[]} [opposite] For each name up the left, a figure on the right.
 */
/** @typedef {import("./page.js").Page} Page */
/** @typedef {{ left?: number, right?: number, top?: number }} Margins In em. */
/** @typedef {ReturnType<typeof layOut>} Axes */
/** @typedef {{ value: number, text: string }} Tick */

export const TYPE_SIZE = 0.82; // em

/** An axis of `count` places side by side. @param {number} count @param {string[]} [names] @returns {Axis} */
export const places = (count, names = []) => ({ low: -0.5, high: count - 0.5, names });

/** @param {number} steps @param {string} [title] @returns {Axis} */
export const stepAxis = (steps, title) => ({ low: 0, high: steps, title, whole: true });

/** About as many round numbers as are wanted. @param {Axis} axis @param {number} wanted */
function roundNumbers({ low, high, whole }, wanted) {
  const rough = Math.max((high - low) / Math.max(2, wanted), whole ? 1 : 0);
  if (!(rough > 0)) return [low];
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = unit * ([1, 2, 5].find((times) => times * unit >= rough) ?? 10);
  const slack = 1e-5; // in 32 bits, 0.01 falls just short of its own tick
  const [first, last] = [Math.ceil(low / gap - slack), Math.floor(high / gap + slack)];
  return range(last - first + 1).map((index) => significant((first + index) * gap, 12));
}

/** @param {Axis} axis @param {number} wanted @returns {Tick[]} */
function ticksOf(axis, wanted) {
  if (axis.names) return axis.names.map((text, value) => ({ value, text }));
  const format = axis.format ?? ((value) => (Math.abs(value) < 1e4 ? String(value).replace("-", "−") : brief(value)));
  return (axis.ticks ?? roundNumbers(axis, wanted)).map((value) => ({ value, text: format(value) }));
}

/** @param {Axis} axis @param {number} from @param {number} to @returns {(value: number) => number} */
function scale({ low, high, log }, from, to) {
  const bent = log ? Math.log : Number;
  return (value) => from + ((bent(value) - bent(low)) / (bent(high) - bent(low) || 1)) * (to - from);
}

/**
 * Where everything is, in pixels.
 * @param {Page} page @param {number[]} size @param {Axis} across @param {Axis} up @param {Margins} margins
 */
export function layOut(page, [width, height], across, up, margins) {
  const em = page.em;
  const upTicks = ticksOf(up, Math.min(6, height / (2.6 * em)));
  const acrossTicks = ticksOf(across, Math.min(8, width / ((across.high < 20 ? 1.7 : 4) * em)));
  const widest = (/** @type {Tick[]} */ ticks) => Math.max(0, ...ticks.map(({ text }) => textWidth(text, TYPE_SIZE * em)));
  const left = margins.left ? margins.left * em : widest(upTicks) + (up.title ? 1.8 : 0.6) * em;
  const [right, top] = [width - (margins.right ?? 0.8) * em, (margins.top ?? 0.6) * em];
  const x = scale(across, left, right);
  const slanted = across.slant && widest(acrossTicks) > x(1) - x(0) - 2 ? Math.min(widest(acrossTicks), 4 * em) + 1 : 0;
  const bottom = height - (across.title ? 2.2 : across.ticks?.length === 0 ? 0.45 : 1.25) * em - 0.6 * slanted;
  const valueAt = (/** @type {number} */ pixel) => across.low + ((pixel - left) / (right - left)) * (across.high - across.low);
  return { page, em, width, height, left, right, top, bottom, across, up, acrossTicks, upTicks, slanted, x, y: scale(up, bottom, top), valueAt };
}

/** The ticks that do not run into the one before. @param {Tick[]} ticks @param {(value: number) => number} place @param {(text: string) => number} extent */
function spaced(ticks, place, extent) {
  let reached = -Infinity;
  return ticks.toSorted((a, b) => place(a.value) - place(b.value)).filter(({ value, text }) => {
    const isClear = place(value) - extent(text) / 2 >= reached;
    if (isClear) reached = place(value) + extent(text) / 2;
    return isClear;
  });
}

/** @param {Axes} axes */
export function drawAxes({ em, height, left, right, top, bottom, across, up, acrossTicks, upTicks, slanted, x, y }) {
  const size = TYPE_SIZE * em;
  /** @param {string} content @param {string} anchor @param {object} attributes */
  const text = (content, anchor, attributes) => svg("text", { class: "lab-tick", "font-size": size, "text-anchor": anchor, ...attributes }, content);
  const shown = across.names ? acrossTicks : spaced(acrossTicks, x, (each) => textWidth(each, size) + 0.3 * em);
  return [
    spaced(upTicks, (value) => -y(value), () => 0.9 * em).map(({ value, text: name }) => [
      !up.names && svg("path", { class: "lab-rule", d: `M${left},${y(value)}H${right}` }),
      text(name, "end", { x: left - 0.4 * em, y: y(value) + 0.3 * em, ...(up.names && { class: "lab-name" }) }),
      up.opposite && text(up.opposite[value], "start", { class: "lab-figure", x: right + 0.35 * em, y: y(value) + 0.3 * em }),
    ]),
    shown.map(({ value, text: name }) => {
      if (slanted) return text(shortened(name, slanted, size), "end", { transform: `translate(${x(value) + 0.3 * em} ${bottom + 0.7 * em}) rotate(-40)` });
      const under = { x: x(value), y: bottom + 1.05 * em };
      return across.names ? text(shortened(name, x(1) - x(0) - 2, size), "middle", { ...under, class: "lab-name" }) : text(name, "middle", under);
    }),
    across.title && text(across.title, "middle", { x: (left + right) / 2, y: height - 0.15 * em, "font-size": 0.9 * em }),
    up.title && text(up.title, "middle", { transform: `translate(${0.8 * em} ${(top + bottom) / 2}) rotate(-90)`, "font-size": 0.9 * em }),
  ];
}
