// @ts-check
// The one way to draw a chart: say what its axes are, and list its marks (see marks.js).
// It is plain SVG, and quick enough to redraw while the same cores train a model. In a chart that
// people `explore`, plotly takes over the lines and dots once the pointer has come, and answers it.

import { drawAxes, layOut } from "./axes.js";
import { replace, svg, textWidth } from "./dom.js";
import { explorable, isExplored } from "./explore.js";

/** @typedef {import("./axes.js").Page} Page */
/** @typedef {import("./marks.js").Mark} Mark */

/**
 * @typedef {object} Chart
 * @property {string} label What it shows, for a screen reader.
 * @property {import("./axes.js").Axis} across
 * @property {import("./axes.js").Axis} up
 * @property {unknown[]} marks From back to front. Lists are flattened, and what is false is skipped.
 * @property {import("./axes.js").Margins} [margins] For charts that must line up with something.
 * @property {"above" | "inside"} [legend] Where to list the marks that have a name.
 * @property {boolean} [explore] Never for a chart that is redrawn during training.
 * @property {(across: number) => void} [onPress] The pointer is pressed or dragged at this value.
 * @property {[number, number]} [size] The host's, if known: measuring it in every frame is slow.
 */

/** Draw or redraw a chart that fills `host`. @param {Page} page @param {HTMLElement} host @param {Chart} described */
export function chart(page, host, described) {
  const { label, across, up, legend, onPress, size = [host.clientWidth, host.clientHeight] } = described;
  const explore = described.explore && !page.figure && isExplored(host, page, () => chart(page, host, described));
  const marks = /** @type {Mark[]} */ (described.marks.flat(9).filter(Boolean));
  const entries = placeEntries(legend ? marks.filter(({ style }) => style.name) : [], legend === "above" ? size[0] : 0, page.em);
  const top = legend === "above" ? { top: 1.8 + (entries.at(-1)?.y ?? 0) / page.em } : {};
  const axes = layOut(page, size, across, up, { ...top, ...described.margins });
  const series = explore ? marks.filter(({ points }) => points) : [];
  const picture = svg("svg", { class: "lab-fill lab-chart", role: "img", "aria-label": label },
    drawAxes(axes),
    marks.filter((mark) => !series.includes(mark)).map((mark) => mark.draw(axes)),
    legend && drawLegend(entries, legend === "above" ? 0 : axes.left + 0.5 * page.em, axes));
  if (explore) explorable(host, picture, series, axes);
  else replace(host, picture);
  host.onpointerdown = host.onpointermove = (event) => {
    if (!onPress || event.buttons !== 1) return;
    host.setPointerCapture(event.pointerId);
    onPress(axes.valueAt(event.clientX - host.getBoundingClientRect().left));
  };
}

/** The legend's entries, in rows no wider than `room`. @param {Mark[]} marks @param {number} room @param {number} em */
function placeEntries(marks, room, em) {
  let [x, y] = [0, 0];
  return marks.map(({ style }) => {
    const width = textWidth(style.name, 0.88 * em) + 2.7 * em;
    if (x > 0 && x + width > room) [x, y] = [0, y + 1.2 * em];
    x += width;
    return { style, x: x - width, y };
  });
}

/** @param {ReturnType<typeof placeEntries>} entries @param {number} left @param {import("./axes.js").Axes} axes */
function drawLegend(entries, left, { em }) {
  return svg("g", { class: "lab-legend" }, entries.map(({ style, x, y }) => svg("g", { class: style.class, style: style.colour && `--own: var(--lab-${style.colour})` },
    svg("path", { class: "lab-line", d: `M${left + x},${y + 0.7 * em}h${1.5 * em}`, "stroke-width": style.width ?? 3, "stroke-dasharray": style.dash?.join(" ") }),
    svg("text", { x: left + x + 1.8 * em, y: y + em, "font-size": 0.88 * em }, style.name))));
}
