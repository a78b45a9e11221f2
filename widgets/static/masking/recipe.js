// What the Masking and Strategies screens share: the controls of a draw, and the key to its colours.

import { button, needsModel, slider, sliderField } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { dataPicker } from "../frame/picker.js";

const STRATEGIES = { token: "Token", word: "Whole word", span: "Span", pmi: "PMI" };
export const strategyNames = ({ settings: { own } }) => (own ? { ...STRATEGIES, own } : STRATEGIES);
export const FATES = { mask: "[MASK]", random: "random", kept: "kept" };

export const corpusPicker = (page) => dataPicker(page, { name: "corpus", label: "Corpus", kind: "corpus" });
export const corpusCredit = (page) => (page.settings.corpus === "demo-corpus" ? "demo-corpus is model-written" : "");

export function newDraw(page) {
  const again = button("New draw", () => page.set({ seed: page.settings.seed + 1 }), { class: "lab-primary" });
  return needsModel(page, again, "seed");
}

export function recipeControls(page) {
  const share = (name, label, step) => slider(page, name, label, { max: 1, step, format: percent });
  const [rate, kept] = [share("rate", "Rate", 0.01), el("output")];
  page.watch(() => {
    rate.hidden = page.settings.tab === "draw" && page.settings.strategy === "own"; // the function decides how many
    kept.textContent = percent(Math.round(1e6 * (1 - page.settings.mask_share - page.settings.random_share)) / 1e6);
  });
  const coloured = (fate, field) => el("div", { class: `share ${fate}` }, el("i"), field);
  return [
    rate,
    coloured("mask", share("mask_share", FATES.mask, 0.05)),
    coloured("random", share("random_share", FATES.random, 0.05)),
    coloured("kept", sliderField(FATES.kept, kept)),
  ];
}

/** Tokens in groups that a line does not break: the pieces of one word. */
export function inWords(data, token) {
  const words = [];
  data.labels.forEach((_, position) => {
    if (!data.joined[position]) words.push([]);
    words.at(-1).push(token(position));
  });
  return words.map((pieces) => el("span", { class: "word" }, pieces));
}
