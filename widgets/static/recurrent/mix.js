// The scalar mix: a slider for each layer's weight and one for γ, and what follows from them.

import { button, choice, panel, slider, sliderField } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { count, fixed, percent, range, signed } from "../frame/numbers.js";
import { paintStripes } from "../frame/paint.js";
import { Mixing, rightByLayer, softmax } from "./mixing.js";
import { ranked } from "../frame/ranked.js";

const NEAREST = 8;

const chanceOf = ({ labels, senses: names }) => (labels.length / names.length - 1) / (labels.length - 1);

/** Worded from the numbers: on a small model, no layer may part the senses well. */
function finding(alone, data) {
  const best = alone.indexOf(Math.max(...alone));
  const verdict = alone[best] >= 0.75 ? "the senses part" : alone[best] >= chanceOf(data) + 0.1 ? "the senses part only in some uses" : "the senses do not part";
  const context = best ? ` and layer ${data.layers[best]} for ${percent(alone[best])}` : ", and no other does better";
  return `Alone, layer 0 finds the right sense for ${percent(alone[0])} of the uses${context}: ${verdict}. γ changes the length, but no cosine.`;
}

function drawSenses(senses, data, { means, right }) {
  const { senses: names, labels } = data;
  const name = (sense) => el("span", { class: "sense", style: `--own: ${colour(sense)}`, title: names[sense] }, names[sense]);
  const cell = (value, isOwn) => el("span", {
    class: isOwn ? "cosine own" : "cosine",
    style: `background: color-mix(in srgb, var(--lab-accent) ${65 * Math.max(0, value) ** 2}%, transparent)`,
  }, fixed(value));
  replace(senses.content, el("div", { class: "lab-fill" },
    el("div", { class: "matrix", style: `grid-template-columns: auto repeat(${names.length}, minmax(0, 1fr))` },
      el("span"), names.map((_, sense) => el("i", { style: `background: ${colour(sense)}`, title: names[sense] })),
      means.map((row, sense) => [name(sense), row.map((value, other) => cell(value, other === sense))])),
    el("p", {}, el("b", { class: "right" }, percent(right)), ` of ${labels.length} uses get the right sense; chance is ${percent(chanceOf(data))}`)));
}

function table(shares, data) {
  const mixing = new Mixing(data, shares);
  const mix = mixing.shares.map((share) => share.toFixed(4)).join(" ");
  return [
    ["shares of the layers", "from", "to", "cosine"],
    ...data.asked.flatMap(({ parts }, use) => mixing.nearest(use, NEAREST).map((found) => [mix, parts.join(""), ...found])),
    ...mixing.senses().means.flatMap((row, a) => row.map((mean, b) => [mix, data.senses[a], data.senses[b], mean])),
  ];
}

export function mixScreen(page) {
  const mixer = panel("mixer", "mix = γ × Σ softmax(w) × layer");
  const [near, senses] = [panel("near", "Nearest other words"), panel("senses", "Similarity between senses")];
  const uses = el("div", { class: "uses" });
  const faders = mixer.content.appendChild(el("div", { class: "lab-fill" }));
  const gamma = slider(page, "gamma", "γ", { min: 0.1, max: 3, step: 0.1, format: (value) => fixed(value, 1) });
  const stripes = (label) => el("canvas", { height: 1, role: "img", "aria-label": label });
  const result = { canvas: stripes("The mixed vector"), length: el("b") };
  let layers = [];
  let loaded, alone;
  const most = page.spec.extras.mostWeight;
  const weights = () => range(layers.length).map((layer) => page.settings.weights[layer] ?? 0);
  const shares = () => softmax(weights(), -most);

  /** The sliders stay in the page while they are dragged. */
  function build(data) {
    alone = rightByLayer(data);
    layers = data.layers.map((number, layer) => {
      const input = el("input", {
        type: "range", min: -most, max: most, step: 0.1, "aria-label": `Weight of layer ${number}`,
        oninput: () => page.set({ weights: weights().with(layer, input.valueAsNumber) }),
      });
      const only = button(`alone ${percent(alone[layer])}`, () => page.set({ weights: data.layers.map((other) => (other === number ? 0 : -most)) }),
        { title: `Switch the other layers off: layer ${number} alone finds the right sense this often` });
      const name = data.isTransformer ? `w${number}` : number ? `w${number} LSTM ${number}` : "w0 word alone";
      return { name, input, only, weight: el("output"), share: el("b"), canvas: stripes(`The vector at layer ${number}`) };
    });
    faders.classList.toggle("many", layers.length > 5);
    faders.classList.toggle("short", data.isTransformer);
    replace(faders,
      layers.map(({ name, input, only, weight, share, canvas }) => el("div", { class: "fader" },
        sliderField(name, input, weight), share, canvas, only)),
      el("div", { class: "fader result" }, gamma, result.length, result.canvas));
  }

  function draw(data) {
    if (loaded !== data) build(loaded = data);
    const yours = data.asked.findIndex(({ sense }) => sense < 0);
    const use = page.settings.use < 0 ? Math.max(0, yours) : Math.min(page.settings.use, data.asked.length - 1);
    const mixing = new Mixing(data, shares());
    refill(uses, data.asked.map(({ sense }, index) => pick(index, index === use, () => page.set({ use: index }),
      { class: "sense", style: `--own: ${sense < 0 ? "var(--lab-ink)" : colour(sense)}` }, data.senses[sense] ?? "yours")),
    el("p", {}, data.asked[use].parts.map((part, index) => (index === 1 ? el("mark", {}, part) : part))));

    const all = data.vectors.row(use);
    const scale = 2 * Math.sqrt(all.reduce((sum, value) => sum + value * value, 0) / all.length);
    layers.forEach(({ input, weight, share, canvas }, layer) => {
      input.value = weights()[layer];
      weight.textContent = mixing.shares[layer] === 0 ? "off" : signed(weights()[layer], 1);
      share.textContent = percent(mixing.shares[layer], { finest: 1 });
      paintStripes(page, canvas, data.vectors.row(use, layer), scale);
    });
    const mixed = mixing.vector(use, page.settings.gamma);
    paintStripes(page, result.canvas, mixed, scale);
    result.length.textContent = `length ${fixed(Math.hypot(...mixed), 1)}`;

    near.aside.textContent = `of ${count(data.searched)}`;
    replace(near.content, el("div", { class: "lab-fill lab-ranking" },
      mixing.nearest(use, NEAREST).map(([word, cosine]) => ranked(word, cosine, fixed(cosine)))));
    senses.aside.textContent = "mean cosine";
    drawSenses(senses, data, mixing.senses());
    page.notice(finding(alone, data));
    const lacking = yours < 0 ? `Your sentence has no “${page.settings.word}” · ` : "";
    page.credit(`${lacking}Cosines are centred · gallery sentences are model-written and model-labelled`);
  }

  const controls = [choice(page, "word", "Word", page.spec.extras.gallery.map((word) => [word, word]))];
  return { controls, root: el("div", { class: "screen mix" }, uses, mixer.root, near.root, senses.root), draw, table: (data) => table(shares(), data) };
}
