// The controls above the tabs, and the options that several tabs share.

import { choice, modelChoice, textBox, toggle } from "../frame/controls.js";

// Positions mean nothing in another text, or under another tokenizer.
const noSelection = () => ({ query: -1, source: -1, target: -1, blank: -1 });

export function inputs(page) {
  const text = textBox(page, "text", "Sentence", { placeholder: "Type any sentence, then press Enter", also: noSelection });
  text.classList.add("sentence");
  return [
    modelChoice(page, "model", "Model", { also: () => ({ ...noSelection(), mask: "own", off: [], treebank: "" }) }),
    text,
    textBox(page, "pair", "B", { placeholder: "Add a sentence B", also: noSelection }),
  ];
}

function maskSwitch(page) {
  const offers = (what) => page.data?.models[0].offers.includes(what);
  const field = toggle(page, "mask", "Causal mask", null, {
    value: () => (page.settings.mask === "own" || !offers("internals") ? offers("causal") : page.settings.mask === "on"),
    also: (isOn) => ({ mask: isOn === offers("causal") ? "own" : isOn ? "on" : "off" }),
  });
  const box = field.querySelector("input");
  page.watch(() => {
    if (!page.live) return;
    box.disabled = !offers("internals");
    field.title = box.disabled ? "This model's mask cannot be changed"
      : "Let each token see only itself and earlier tokens, in every layer";
  });
  return field;
}

export function options(page) {
  const filters = ["AA", "AB", "BA", "BB"].map((both) => [both, [...both].join(" → ")]);
  return {
    sentences: choice(page, "sentences", "Show", [["all", "all"], ...filters]),
    words: toggle(page, "words", "Words", "Merge pieces into words: sum the weights to them, and average those from them"),
    hide_special: toggle(page, "hide_special", "Hide special",
      "Leave out [CLS], [SEP] and the like. The other weights are not rescaled"),
    mask: maskSwitch(page),
  };
}
