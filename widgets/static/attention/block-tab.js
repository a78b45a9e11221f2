// Block: one token's vector through one whole block, and on to the output softmax.

import { explanation, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count, fixed, percent } from "../frame/numbers.js";
import { painter } from "../frame/paint.js";
import { withToken } from "./carried.js";
import { drawTokens, guessList, headMenus, quoted, typicalSize, vectorStrip } from "./parts.js";

const STEPS = {
  input: ["Input", "from the layer below"],
  attention: ["Attention", "all heads, joined and projected"],
  attention_sum: ["Add", "the residual: input + attention"],
  attention_norm: ["Norm", "centre, rescale, then gain and bias"],
  hidden: ["Feed-forward: expand", "a wider layer, then GELU"],
  feed_forward: ["Feed-forward: contract", "back to the model's width"],
  feed_forward_sum: ["Add", "the residual, + feed-forward"],
  feed_forward_norm: ["Norm", "centre, rescale, then gain and bias"],
};

/** As `_last` in saved_details.py. */
function lastWord({ tokens, special }) {
  const found = tokens.findLastIndex((label, token) => !special[token] && /[\p{L}\p{N}]/u.test(label));
  return found < 0 ? tokens.length - 1 : found;
}

/** The two residual connections, as brackets from the step that each carries to the sum that it joins. */
function residuals(names) {
  const isPreNorm = names[1] === "attention_norm";
  const skips = [["input", "attention_sum"], [isPreNorm ? "attention_sum" : "attention_norm", "feed_forward_sum"]];
  return skips.map((ends) => {
    const [from, to] = ends.map((name) => (100 * (names.indexOf(name) + 0.5)) / names.length);
    return el("div", { class: "residual", style: `top: ${from + 1}%; height: ${to - from - 1}%` }, el("span", {}, "+"));
  });
}

export function blockTab(page, details) {
  let steps = [];
  const menus = headMenus({ heads: false });
  const tokens = el("div", { class: "tokens", role: "group", "aria-label": "Token" });
  const [flow, here, top] = ["flow-panel", "here-panel", "top-panel"].map((name) => panel(name));
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row chooser" }, menus.root, tokens),
    el("div", { class: "block-tab" }, flow.root, here.root, top.root));

  function draw([side]) {
    const { layer } = menus.show(side);
    const token = side.tokens[page.settings.query] ? page.settings.query : lastWord(side);
    drawTokens(tokens, side, token, (query) => page.set(withToken(page, query)));
    const found = details.get(["block", layer, token]);
    if (!found.value) return found;
    ({ steps } = found.value);
    const [paint, label] = [painter(page), quoted(side.tokens[token])];
    const scale = typicalSize(steps[0].values.values);
    const line = ({ name, length, values: { values } }) => el("div", { class: `step ${name}` },
      el("div", {}, el("b", {}, STEPS[name][0]), el("small", {}, STEPS[name][1])),
      vectorStrip(paint, values, name === "hidden" ? typicalSize(values) : scale),
      el("small", {}, count(values.length)), el("b", {}, fixed(length, 1)));
    const names = steps.map(({ name }) => name);
    flow.title.textContent = `${label} in block ${layer + 1} of ${side.layers}`;
    flow.aside.textContent = "the vector: violet above 0, orange below · its size · its length";
    replace(flow.content, el("div", { class: "lab-fill flow" }, steps.map(line), residuals(names)));

    const predicts = side.offers("causal") ? "the next token" : "the token here";
    const remaining = side.layers - layer - 1;
    here.title.textContent = `Softmax straight after block ${layer + 1}`;
    top.title.textContent = remaining ? `Softmax after ${remaining} more` : "Softmax at the top";
    top.aside.textContent = predicts;
    for (const [box, guesses] of [[here, found.value.here], [top, found.value.top]]) {
      box.root.table = () => [["guess", "probability"], ...guesses];
      replace(box.content, guesses
        ? guessList(guesses, found.value.top[0][0])
        : explanation("This model has no head that predicts words."));
    }
    const length = (name) => fixed(steps[names.indexOf(name)].length, 1);
    const [guess, probability] = found.value.top?.[0] ?? [];
    const hint = side.offers("causal") || side.tokens.includes("[MASK]") ? "" : " Type [MASK] to hide a word.";
    page.notice(`Each half adds to its input. By length: input ${length("input")}, attention ${length("attention")}, `
      + `feed-forward ${length("feed_forward")}.`
        + `${guess ? ` The output is ${quoted(guess)} (${percent(probability)}).${hint}` : ""}`);
  }

  const table = () => [
    ["step", "index", "value"],
    ...steps.flatMap(({ name, values }) => [...values.values].map((value, index) => [name, index, value])),
  ];
  return { root, draw, table, needs: ["internals"], options: ["mask"] };
}
