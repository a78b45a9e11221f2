// Small pieces that several tabs share.

import { labelled } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { percent, range } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";

export const quoted = (text) => `“${text}”`;

/** A menu whose entries and choice are given at each drawing, by `show(texts, index)`. */
export function menu(label, onChoose) {
  const select = el("select", { "aria-label": label, onchange: () => onChoose(select.selectedIndex) });
  let shown;
  const show = (texts, index) => {
    if (shown !== texts.join("\n")) replace(select, texts.map((text) => el("option", {}, text)));
    shown = texts.join("\n");
    select.selectedIndex = index;
  };
  return { root: labelled(label, select), show };
}

/** Menus for the layer and the head. `summaries` adds the mean and the rollout. */
export function headMenus({ prefix = "", summaries = false, heads = true } = {}) {
  let side, place;
  const layer = menu("Layer", (index) => side.choose({ ...place, layer: index }, prefix));
  const head = menu("Head", (index) => side.choose({ ...place, column: index }, prefix));
  const show = (shown) => {
    [side, place] = [shown, summaries || !heads ? shown.place(prefix) : shown.headPlace()];
    const numbers = (length) => range(length).map((index) => `${index + 1}`);
    layer.show(numbers(side.layers), place.layer);
    head.show([...numbers(side.heads), ...(summaries ? ["mean", "rollout"] : [])], place.column);
    return place;
  };
  return { root: el("div", { class: "lab-row menus" }, layer.root, heads && head.root), show };
}

/** The tokens as buttons, of which one is pressed. */
export function drawTokens(node, side, chosen, onPick, usable = () => true) {
  refill(node, side.tokens.map((label, token) => pick(token, token === chosen, () => onPick(token),
    { disabled: !usable(token), class: side.special[token] && "special" }, label)));
  const pressed = node.querySelector("[aria-pressed=true]");
  if (pressed) node.scrollTop = pressed.offsetTop;
}

/** [token, probability] pairs as bars. `answer` is marked. */
export function guessList(guesses, answer) {
  return el("ol", { class: "guesses" }, guesses.map(([token, probability]) => (
    el("li", { class: token === answer && "answer" },
      el("span", { title: token }, token), bar(probability), el("b", {}, percent(probability, { finest: 0 }))))));
}

/** A vector as a strip of colour, at full strength from `scale` up. */
export function vectorStrip(paint, values, scale) {
  return paint(el("canvas", { class: "vector" }), values.length, 1, (_, index) => values[index] / scale);
}

/** A size that only the largest few values pass, so that one outlier does not wash out the rest. */
export function typicalSize(values) {
  const sizes = Float32Array.from(values, Math.abs).sort();
  return sizes[Math.floor(0.97 * (sizes.length - 1))] || 1;
}
