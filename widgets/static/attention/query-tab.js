// Query: one token's row of one head, from q·k to the weighted sum of the values.

import { boxIn, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed, percent, range } from "../frame/numbers.js";
import { painter } from "../frame/paint.js";
import { bar } from "../frame/ranked.js";
import { withToken } from "./carried.js";
import { drawTokens, headMenus, quoted, typicalSize, vectorStrip } from "./parts.js";

/** The typed token that looks hardest at another typed one. */
function tellingQuery(side, weights) {
  const typed = range(side.tokens.length).filter((token) => !side.special[token]);
  const keys = typed.filter((token) => token > 0); // a first token is where GPT's heads rest
  const strength = typed.map((query) => Math.max(0, ...keys.map((key) => (key === query ? 0 : weights.at(query, key)))));
  return typed[strength.indexOf(Math.max(...strength))];
}

function advice(page, side, rows, { query, best, sought }) {
  const later = rows.filter(({ masked }) => masked).length;
  const mask = later
    ? `The mask sets ${later} later ${later > 1 ? "scores" : "score"} to −∞, and so to weight 0.` : "";
  const beside = sought && sought !== best ? `, and ${percent(sought.weight, { finest: 0 })} of that of ${quoted(sought.label)}` : "";
  return `The query of ${quoted(side.tokens[query])} best matches the key of ${quoted(best.label)}, `
    + `so it takes ${percent(best.weight)} of that value${beside}. ${mask || (side.causal || !page.live ? "" : "Now try the causal mask.")}`;
}

function headings(side, query, width, queryStrip) {
  const heading = (step, title, note) => el("div", { class: "heading" },
    el("b", {}, step && el("i", {}, step), title), note);
  return el("div", { class: "line top" },
    el("span", { class: "token" }, el("small", {}, "query"), el("b", {}, side.tokens[query])),
    heading("", "q, and each key k", queryStrip),
    heading(1, "q · k", el("small", {}, "the match, above the worst")),
    heading(2, `÷ √${width}`, el("small", {}, "scale")),
    heading(3, "mask", el("small", {}, side.causal ? "causal" : "none")),
    heading(4, "softmax", el("small", {}, "weights that sum to 1")),
    heading("", "value v", el("small", {}, "what each token offers")),
    heading(5, "weight × v", el("small", {}, "what is taken")));
}

export function queryTab(page, details) {
  let rows = [];
  const menus = headMenus();
  const tokens = el("div", { class: "tokens", role: "group", "aria-label": "Query" });
  const box = panel("query-panel");
  const sheet = boxIn(box, "sheet");
  const keyRows = el("div", { class: "keys", tabindex: 0 });
  box.root.firstChild.remove();
  const root = el("div", { class: "column" }, el("div", { class: "lab-row chooser" }, menus.root, tokens), box.root);

  function draw([side]) {
    const place = menus.show(side);
    const found = details.get(["head", place.layer, place.column]);
    if (!found.value) return found;
    const { queries, keys, values, scaled, weights, mixed } = found.value;
    const query = side.tokens[page.settings.query] ? page.settings.query : tellingQuery(side, weights);
    drawTokens(tokens, side, query, (token) => page.set(withToken(page, token)));

    const width = keys.shape[1];
    rows = side.tokens.map((label, key) => ({
      label, key, scaled: scaled.at(query, key), product: scaled.at(query, key) * Math.sqrt(width),
      masked: side.causal && key > query, weight: weights.at(query, key),
    }));
    const best = rows.reduce((a, b) => (b.weight > a.weight ? b : a));
    const sought = page.settings.source === query && rows[page.settings.target]; // by the finder
    const paint = painter(page);
    const [keyScale, valueScale] = [keys, values].map((each) => typicalSize(each.values));
    // A softmax sees only differences, so the bars start at the lowest product, whatever its sign.
    const [lowest, highest] = [Math.min, Math.max].map((pick) => pick(...rows.map(({ product }) => product)));
    const line = ({ label, key, product, masked, weight, ...row }) => el("div",
      { class: `line${key === best.key ? " best" : ""}${key === sought?.key ? " sought" : ""}${masked ? " hidden" : ""}` },
      el("span", { class: "token", title: label }, label),
      vectorStrip(paint, keys.row(key), keyScale),
      el("span", { class: "measure" }, bar((product - lowest) / (highest - lowest || 1)), fixed(product, 1)),
      el("span", { class: "figure" }, fixed(row.scaled)),
      el("span", { class: "figure" }, masked ? "−∞" : fixed(row.scaled)),
      el("span", { class: "measure weight" }, bar(weight), percent(weight, { finest: 0 })),
      vectorStrip(paint, values.row(key), valueScale),
      vectorStrip(paint, values.row(key).map((value) => value * weight), valueScale));
    const scrolled = keyRows.scrollTop;
    replace(sheet,
      headings(side, query, width, vectorStrip(paint, queries.row(query), typicalSize(queries.values))),
      replace(keyRows, rows.map(line)),
      el("div", { class: "line sum" },
        el("small", {}, `Each strip is ${width} numbers: violet above 0, orange below.`),
        el("b", {}, "Their sum is the head's output"), vectorStrip(paint, mixed.row(query), valueScale)));
    const bestLine = keyRows.children[best.key];
    keyRows.scrollTop = scrolled;
    if (Math.abs(bestLine.offsetTop - scrolled - keyRows.clientHeight / 2) > keyRows.clientHeight / 2) {
      keyRows.scrollTop = bestLine.offsetTop - keyRows.clientHeight / 2;
    }

    page.notice(advice(page, side, rows, { query, best, sought }));
  }

  const table = () => [
    ["key_position", "key", "q_dot_k", "scaled", "masked", "weight"],
    ...rows.map((row) => [row.key, row.label, row.product, row.scaled, row.masked ? "yes" : "no", row.weight]),
  ];
  return { root, draw, table, needs: ["internals"], options: ["mask"] };
}
