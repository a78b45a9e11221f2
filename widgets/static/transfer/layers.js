// @ts-check
// What changed, a row for each layer: how far its weights, its states and each of its heads moved.

import { el, svg } from "../frame/dom.js";
import { pick } from "../frame/keyed.js";
import { fixed, percent, range } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";

/** @import { Page } from "../frame/page.js" */
/** @import { Changes, Click } from "./changed.js" */

const MOST_CHANGED = 3; // heads that get a ring
const MAP_LEVELS = 63;

/** @param {number} layer */
export const layerName = (layer) => (layer ? `layer ${layer}` : "input");

/** The heads as [layer, head, share], from 0, with the most changed first. @param {Changes} changes */
export function rankedHeads({ heads }) {
  const [layers, count] = heads?.moved.shape ?? [0, 0];
  return range(layers).flatMap((layer) => range(count).map((head) => [layer, head, heads.moved.at(layer, head)])).sort((a, b) => b[2] - a[2]);
}

/** One head on one sentence, before and after. @param {Changes} changes @param {number} layer @param {number} head */
function preview({ heads }, layer, head) {
  const size = heads.tokens.length;
  const grid = (/** @type {number} */ moment) => el("figure", {},
    svg("svg", { viewBox: `0 0 ${size} ${size}` }, range(size).map((query) => range(size).map((key) => svg("rect",
      { x: key, y: query, width: 1, height: 1, opacity: Math.sqrt(heads.maps.at(moment, layer, head, query, key) / MAP_LEVELS) })))),
    el("figcaption", {}, moment ? "after" : "before"));
  return el("div", { class: "head-preview" },
    el("p", {}, el("b", {}, `Head ${layer + 1}-${head + 1}`), `: ${percent(heads.moved.at(layer, head))} of its attention went elsewhere`),
    el("div", {}, el("ol", {}, heads.tokens.map((/** @type {string} */ token) => el("li", {}, token))), grid(0), grid(1)));
}

/** @param {Page} page @param {Changes} changes @param {(click: Click) => void} open @returns {(layer: number) => unknown} */
function headCells(page, changes, open) {
  const ranking = rankedHeads(changes);
  const isRinged = (/** @type {number[]} */ ...place) => ranking.slice(0, Math.min(MOST_CHANGED, Math.ceil(ranking.length / 4))).some(([layer, head, share]) => share > 0 && layer === place[0] && head === place[1]);
  const cell = (/** @type {number} */ layer, /** @type {number} */ head) => {
    const share = changes.heads.moved.at(layer, head);
    const show = (/** @type {{ clientX: number, clientY: number }} */ at) => page.tip(at, preview(changes, layer, head));
    return el("button", {
      type: "button", "data-key": `head ${layer} ${head}`, class: isRinged(layer, head) && "ringed",
      style: `--share: ${Math.round((100 * share) / (ranking[0][2] || 1))}%`, "aria-label": `Head ${layer + 1}-${head + 1}: ${percent(share)} moved`,
      onclick: () => open({ head: [layer, head] }), onpointermove: show, onpointerleave: () => page.tip(), onblur: () => page.tip(),
      onfocus: (/** @type {any} */ { target }) => show({ clientX: target.getBoundingClientRect().right, clientY: target.getBoundingClientRect().bottom }),
    });
  };
  return (layer) => el("span", { class: "heads" }, layer > 0 && range(changes.heads.moved.shape[1]).map((head) => cell(layer - 1, head)));
}

/** @param {Page} page @param {Changes} changes @param {number} shown the layer of the maps @param {(click: Click) => void} open */
export function layerTable(page, changes, shown, open) {
  const { weights, similarities } = changes;
  const raced = /** @type {Changes[]} */ ([page.data.changes.tuned, page.data.changes.lora]); // these two share a scale
  const longest = Math.max(...(raced.includes(changes) ? raced : [changes]).flatMap((each) => each?.weights ?? [])) || 1;
  const heads = changes.heads && headCells(page, changes, open);
  const heading = (/** @type {string[]} */ ...[name, what, title]) => el("span", { class: "heading", title }, el("b", {}, name), el("small", {}, what));
  const row = (/** @type {number} */ layer) => el("div", { class: `row ${layer === shown ? "shown" : ""}` },
    pick(`layer ${layer}`, layer === shown, () => page.set({ layer }), { class: "measures" },
      el("span", {}, layerName(layer)),
      weights ? [bar(weights[layer] / longest, "weights"), el("span", {}, percent(weights[layer], { digits: 1, finest: 1 }))] : [el("span"), el("span", {}, "–")],
      bar(1 - similarities[layer], "states"), el("span", {}, fixed(1 - similarities[layer]))),
    heads?.(layer));
  return el("div", { class: `lab-fill layer-table ${heads ? "" : "headless"}`, style: `font-size: ${Math.min(1, 15 / similarities.length)}em` },
    el("div", { class: "row headings" },
      el("span", { class: "measures" }, el("span"),
        heading("Weights", "share of their size", "‖W − W₀‖ / ‖W₀‖"),
        heading("States", "1 − CKA", "0 if the words lie in the same pattern as before, and 1 if in an unrelated one")),
      heads && heading("Heads (ringed: the most)", `attention moved, up to ${percent(rankedHeads(changes)[0][2])}`, "The share of a head's attention that goes to other tokens than before")),
    range(similarities.length).reverse().map(row));
}
