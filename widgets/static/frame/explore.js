// @ts-check
// The lines and dots of a chart that people explore, drawn by plotly over the chart's own axes.
// The library is several times the size of an app, so it travels only when the pointer first comes
// to such a chart, and once a page.

import { gunzip } from "./data.js";
import { el, replace } from "./dom.js";
import { radiusAt } from "./marks.js";

/** @typedef {import("./axes.js").Page} Page */
/** @typedef {import("./axes.js").Axes} Axes */
/** @typedef {import("./marks.js").Mark} Mark */
/** @typedef {{ react: (node: Element, traces: object[], layout: object, options: object) => Promise<unknown> }} Plotly */
/** @typedef {{ points: { curveNumber: number, pointNumber: number }[] }} Click */
/** @typedef {HTMLElement & { on?: (name: string, listener: (click: Click) => void) => void }} PlotlyNode */
/** @typedef {{ node: PlotlyNode, series: Mark[], waiting?: Axes, isDrawn?: boolean }} Layer */

const shared = /** @type {{ Plotly: Plotly, transferLabPlotly?: Promise<Plotly> }} */ (/** @type {unknown} */ (globalThis));
const OPTIONS = { displayModeBar: false, showSendToCloud: false, displaylogo: false };

/** @type {WeakMap<Element, Layer>} */
const layers = new WeakMap();
/** @type {WeakSet<Element>} */
const explored = new WeakSet();
/** @type {WeakMap<Element, () => void>} */
const redrawings = new WeakMap();

/** An app's page takes it from the server, where the browser can cache it. @param {string} home @returns {Promise<Plotly>} */
function fromServer(home) {
  return new Promise((resolve, reject) => document.head.append(el("script", {
    src: `${home}plotly.min.js`,
    onload: () => resolve(shared.Plotly),
    onerror: reject,
  })));
}

/** As a module, which any host of anywidget allows. Not all allow `eval`. @param {Page} page @returns {Promise<Plotly>} */
async function fromKernel(page) {
  const parts = ["const module = { exports: {} };", await gunzip(await page.ask("plotly")), "\n;export default module.exports;"];
  const address = URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
  return (await import(address).finally(() => URL.revokeObjectURL(address))).default;
}

/** @param {Page} page */
function plotly(page) {
  const home = document.body.dataset.labHome;
  return (shared.transferLabPlotly ??= home ? fromServer(home) : fromKernel(page));
}

/** plotly reads its labels as markup. @param {string} text */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @param {Mark} mark @param {Axes} axes */
function trace({ points = [], style }, { page, em, x, y }) {
  const { tip, width = 3 } = style;
  const color = page.colour(style.colour ?? "accent");
  return {
    x: points.map(([at]) => x(at)), y: points.map(([, value]) => y(value)), opacity: style.opacity,
    mode: [width && "lines", style.radius && "markers"].filter(Boolean).join("+"),
    line: { color, width, dash: style.dash?.map((length) => `${length}px`).join(",") },
    marker: {
      color, opacity: 1, size: points.map((_, index) => 2 * em * radiusAt(style, index)), line: { width: style.hollow ? 1.5 : 0 },
      symbol: `${style.diamond ? "diamond" : "circle"}${style.hollow ? "-open" : ""}`,
    },
    hoverinfo: tip ? "text" : "skip", hovertext: tip && points.map((_, index) => plain(tip(index))),
  };
}

/** plotly's units are the pixels of the chart beneath. @param {Axes} axes */
const layout = ({ page, em, width, height }) => ({
  width, height, margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
  xaxis: { visible: false, fixedrange: true, range: [0, width] },
  yaxis: { visible: false, fixedrange: true, range: [height, 0] },
  hoverlabel: { bgcolor: page.colour("panel"), font: { family: "inherit", color: page.colour("ink"), size: 0.85 * em } },
});

/** @param {Layer} layer @param {Page} page */
async function redraw(layer, page) {
  const library = await plotly(page);
  if (layer.isDrawn) await new Promise(requestAnimationFrame); // many changes, one redrawing
  const axes = layer.waiting;
  layer.waiting = undefined;
  if (!axes?.width) return;
  await library.react(layer.node, layer.series.map((mark) => trace(mark, axes)), layout(axes), OPTIONS);
  if (!layer.isDrawn) layer.node.on?.("plotly_click", ({ points: [point] }) => layer.series[point.curveNumber]?.style.onPick?.(point.pointNumber));
  layer.isDrawn = true;
}

/** Fill `host` with the picture, and the series over it. @param {Element} host @param {Element} picture @param {Mark[]} series @param {Axes} axes */
export function explorable(host, picture, series, axes) {
  const layer = layers.get(host) ?? /** @type {Layer} */ ({ node: el("div", { class: "lab-fill" }), series });
  layers.set(host, Object.assign(layer, { series, waiting: axes }));
  if (layer.node.parentNode === host) host.firstChild?.replaceWith(picture);
  else replace(host, picture, layer.node);
  const drawing = redraw(layer, axes.page);
  if (!layer.isDrawn) axes.page.until(drawing);
}

/** Whether plotly draws in `host` by now. @param {HTMLElement} host @param {Page} page @param {() => void} drawAgain */
export function isExplored(host, page, drawAgain) {
  redrawings.set(host, drawAgain);
  host.onpointerover = explored.has(host) ? null : () => plotly(page).then(() => {
    if (explored.has(host)) return;
    explored.add(host);
    page.tip();
    redrawings.get(host)?.();
  }, () => { shared.transferLabPlotly = undefined; }); // the chart is whole without it
  return explored.has(host);
}
