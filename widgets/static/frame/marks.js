// @ts-check
// What a chart can show. Every position is in the units of the chart's axes.

import { TYPE_SIZE } from "./axes.js";
import { shortened, svg, textWidth } from "./dom.js";

/** @typedef {import("./axes.js").Axes} Axes */
/** @typedef {number[]} Point Across, then up. */
/** @typedef {{ style: Style, draw: (axes: Axes) => unknown, points?: Point[] }} Mark */

/**
 * @typedef {object} Style
 * @property {string} [colour] One of the theme's, such as "c0" or "accent". By default, the CSS variable --own.
 * @property {string} [name] Its entry in the legend.
 * @property {string} [class]
 * @property {number} [opacity]
 * @property {number} [width] Of a line, in pixels.
 * @property {number[]} [dash]
 * @property {number | ((index: number) => number)} [radius] Of the dot at each point, in em.
 * @property {boolean} [diamond] The shape of the dots.
 * @property {boolean} [hollow] Likewise.
 * @property {(index: number) => string} [tip] What the pointer is told about a point.
 * @property {(index: number) => void} [onPick] A point is clicked.
 */

const DASHED = [5, 4];
export const DOTTED = [2, 3];

/** @param {Style} style @param {number} index */
export const radiusAt = ({ radius = 0 }, index) => (typeof radius === "number" ? radius : radius(index));

/** @param {Style} style @param {...unknown} shapes */
const styled = (style, ...shapes) => svg("g", { class: style.class, opacity: style.opacity, style: style.colour && `--own: var(--lab-${style.colour})` }, shapes);

/** @param {Style} style @param {(axes: Axes) => unknown} shapes @returns {Mark} */
const mark = (style, shapes) => ({ style, draw: (axes) => styled(style, shapes(axes)) });

/** @param {Axes} axes @param {Style} style */
const pointable = ({ page }, { tip }, index = 0) => tip && {
  onpointermove: (/** @type {PointerEvent} */ event) => page.tip(event, tip(index)), onpointerleave: () => page.tip(),
};

/** @param {Axes} axes @param {Point[]} points */
const through = ({ x, y }, points) => `M${points.map(([a, b]) => `${x(a).toFixed(1)},${y(b).toFixed(1)}`).join("L")}`;

/** @param {string} d @param {Style} style @param {object} [attributes] */
const stroke = (d, { width = 3, dash }, attributes) => svg("path", { class: "lab-line", d, "stroke-width": width, "stroke-dasharray": dash?.join(" "), ...attributes });

/** @param {Axes} axes @param {Point} point @param {Style} style @param {number} index */
function dot(axes, [a, b], style, index) {
  const [cx, cy, r] = [axes.x(a), axes.y(b), radiusAt(style, index) * axes.em];
  const look = { class: style.hollow ? "lab-line" : "lab-dot", ...pointable(axes, style, index), onclick: () => style.onPick?.(index) };
  if (!style.diamond) return svg("circle", { cx, cy, r, ...look });
  return svg("polygon", { points: [cx - 1.3 * r, cy, cx, cy - 1.3 * r, cx + 1.3 * r, cy, cx, cy + 1.3 * r].join(), ...look });
}

/** A line through the points, with a dot at each if the style has a radius. @param {Point[]} points @param {Style} style @returns {Mark} */
export function line(points, style = {}) {
  const shapes = (/** @type {Axes} */ axes) => [
    style.width !== 0 && points.length > 0 && stroke(through(axes, points), style),
    style.radius !== undefined && points.map((point, index) => dot(axes, point, style, index)),
  ];
  return { ...mark(style, shapes), points };
}

/** @param {Point[]} points @param {Style} style */
export const dots = (points, style = {}) => line(points, { radius: 0.28, ...style, width: 0 });

/** A shaded band. @param {number[][]} spans Each is [across, low, high]. @param {Style} style */
export function band(spans, style = {}) {
  const outline = [...spans.map(([at, low]) => [at, low]), ...spans.map(([at, , high]) => [at, high]).reverse()];
  return mark({ opacity: 0.16, ...style }, (axes) => spans.length > 0 && svg("path", { class: "lab-area", d: `${through(axes, outline)}Z` }));
}

/** A dashed level, with its label at the right end. @param {number} value @param {Style & { label?: string, below?: boolean }} given */
export function level(value, given = {}) {
  const style = { colour: "grey", width: 1.5, dash: DASHED, ...given };
  return mark(style, (axes) => [
    stroke(`M${axes.left},${axes.y(value)}H${axes.right}`, style, { class: "lab-level", ...pointable(axes, style) }),
    style.label && svg("text", {
      class: "lab-tick lab-halo", x: axes.right - 0.5 * axes.em, y: axes.y(value) + (style.below ? 0.95 : -0.3) * axes.em,
      "font-size": TYPE_SIZE * axes.em, "text-anchor": "end",
    }, style.label),
  ]);
}

/** An upright line. @param {number} at @param {Style} style */
export const cursor = (at, style = {}) => mark({ colour: "ink", ...style },
  ({ x, top, bottom }) => stroke(`M${x(at)},${top}V${bottom}`, { width: 1.5, ...style }, { class: "lab-level" }));

/** A rectangle, with its label if that fits. @param {number[]} across From, to. @param {number[]} up @param {Style & { label?: string }} style */
export function box(across, up, style = {}) {
  return mark(style, (axes) => {
    const [[left, right], [top, bottom]] = [across.map(axes.x), up.map(axes.y)].map((ends) => ends.sort((a, b) => a - b));
    const [width, height, size] = [right - left, Math.max(1.5, bottom - top), TYPE_SIZE * axes.em];
    return [
      svg("rect", { class: "lab-box", x: left, y: bottom - height, width, height, ...pointable(axes, style) }),
      style.label && height > size && width > textWidth(style.label, size) + 4 && svg("text",
        { class: "lab-tick", x: left + width / 2, y: top + height / 2 + 0.35 * size, "font-size": size, "text-anchor": "middle" }, style.label),
    ];
  });
}

/**
 * Words at a point, or `drop` em under it, and then a figure in bold. The words are cut to fit `room`.
 * @param {Point} point @param {string} words @param {Style & { figure?: string, anchor?: string, drop?: number, room?: number }} style
 */
export function note([at, height], words, style = {}) {
  const { figure = "", anchor = "middle", drop = 0, room } = style;
  return mark({ colour: "ink", ...style }, ({ x, y, em, width }) => {
    const size = 0.85 * em;
    const cut = room ? shortened(words, x(room) - x(0) - textWidth(` ${figure} `, size, 600), size) : words;
    const shown = cut !== words && cut.length < 5 ? "" : cut;
    const across = anchor === "middle" ? Math.min(x(at), width - textWidth(shown, size) / 2) : x(at);
    return svg("text", { class: "lab-note", x: across, y: y(height) + drop * em, "font-size": size, "text-anchor": anchor },
      shown, figure && [" ", svg("tspan", { class: "lab-figure" }, figure)]);
  });
}

/** Labels in the right margin, each as near to its value as the others allow. @param {{ value: number, text: string, colour: string }[]} labels */
export function endLabels(labels) {
  return mark({}, ({ y, em, right, bottom }) => {
    let floor = bottom;
    return labels.toSorted((a, b) => a.value - b.value).map(({ value, text, colour }) => {
      const baseline = Math.min(y(value) + 0.3 * em, floor);
      floor = baseline - 1.2 * em;
      return styled({ colour }, svg("text", { class: "lab-note lab-figure", x: right + 0.3 * em, y: baseline, "font-size": 0.9 * em }, text));
    });
  });
}

/** @typedef {Style & { value: number, figure: string, samples?: number[] }} Bar Each sample is a dot on it. */

/**
 * A group of bars from zero at each of the places 0, 1, 2 and so on, with a dashed floor if it has one.
 * @param {{ bars: Bar[], floor?: Style & { value: number } }[]} groups
 */
export function bars(groups) {
  return mark({}, (axes) => {
    const { x, y, em } = axes;
    const width = Math.min(3.6 * em, (0.88 * (x(1) - x(0))) / Math.max(...groups.map((group) => group.bars.length)));
    const widest = Math.max(...groups.flatMap((group) => group.bars.map(({ figure }) => textWidth(figure, em, 600))));
    const size = em * Math.min(0.9, (width - 2) / widest);
    return groups.map(({ bars: own, floor }, place) => {
      const half = (width * own.length) / 2;
      const middle = (/** @type {number} */ index) => x(place) - half + (index + 0.5) * width;
      return [
        own.map(({ value, samples = [], ...style }, index) => styled({ class: "bar", ...style },
          svg("rect", { class: "lab-bar", x: middle(index) - width / 2 + 1, width: Math.max(1, width - 2), y: y(Math.max(0, value)), height: Math.max(1, Math.abs(y(value) - y(0))), rx: 2, ...pointable(axes, style) }),
          samples.length > 1 && samples.map((sample, number) => svg("circle",
            { class: "lab-sample", cx: middle(index) + (number - (samples.length - 1) / 2) * 0.4 * em, cy: y(sample), r: 0.15 * em })))),
        floor && styled({ colour: "ink" }, stroke(`M${x(place) - half - 0.3 * em},${y(floor.value)}h${2 * half + 0.6 * em}`,
          { width: 1.8, dash: DASHED }, { class: "lab-level", ...pointable(axes, floor) })),
        // After the floor, so that it cannot strike a figure out.
        size > 0.55 * em && own.map(({ value, figure, samples = [] }, index) => svg("text",
          { class: floor ? "lab-figure lab-halo" : "lab-figure", x: middle(index), y: y(Math.max(0, value, ...samples)) - 0.3 * em, "font-size": size, "text-anchor": "middle" }, figure)),
      ];
    });
  });
}
