// The controls that describe the next run. They take effect at Start.

import { button, choice, dialog, labelled, needsModel, shownWhen } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { count, percent } from "../frame/numbers.js";
import { dataPicker } from "../frame/picker.js";

const same = (...values) => values.map((value) => [value, value]);

/** An empty box means 0, which is the preset's own value. */
function numberBox(page, name, label, { step, max, placeholder }) {
  const box = el("input", {
    type: "number", min: 0, step, max,
    onchange: () => box.reportValidity() && page.set({ [name]: box.valueAsNumber || 0 }),
  });
  page.watch(() => {
    if (document.activeElement !== box) box.value = page.settings[name] || "";
    box.placeholder = placeholder();
  });
  return labelled(label, box);
}

function more(page) {
  const usualSteps = () => {
    const { size, family } = page.settings;
    return size === "tiny" ? count(page.spec.extras.tinySteps[family]) : "the size's own";
  };
  const box = dialog(page, "The next run",
    el("div", { class: "lab-row" },
      numberBox(page, "steps", "Steps", { step: 1, max: 1e7, placeholder: usualSteps }),
      numberBox(page, "rate", "Peak learning rate", { step: "any", max: 100, placeholder: () => "the size's own" }),
      numberBox(page, "seed", "Seed", { step: 1, max: 1e9, placeholder: () => "0" })),
    el("small", {}, "On a laptop, tiny takes seconds and mini an hour or more. "
      + "Base and large are the papers' sizes: they need a GPU and a large corpus."));
  const opener = button("More…", () => box.showModal(), { title: "Steps, learning rate and seed" });
  page.watch(() => {
    const { steps, rate, seed } = page.settings;
    opener.classList.toggle("changed", Boolean(steps || rate || seed));
  });
  return opener;
}

export function recipeControls(page) {
  const only = (isWanted, control) => shownWhen(page, isWanted, control);
  const of = (name) => ({ family }) => family === name;
  const masks = ({ family, objective }) => family === "bert" && objective === "masked";
  const rates = () => [...new Set([0.05, 0.15, 0.4, 0.8, page.settings.mask_rate])].map((rate) => [rate, percent(rate)]);
  const bare = (field) => {
    field.firstChild.hidden = true; // it reads on from the objective: "masked, 15%, tokens"
    return field;
  };
  const family = choice(page, "family", "Family", page.spec.extras.families);
  // Over Compare's curves, the recipe would be taken for theirs.
  page.watch(() => { family.firstChild.textContent = page.settings.tab === "compare" ? "Next run" : "Family"; });
  return [
    family,
    choice(page, "size", "Size", same("tiny", "mini", "base", "large")),
    dataPicker(page, { name: "corpus", label: "Corpus", kind: "corpus" }),
    only(of("bert"), choice(page, "objective", "Objective",
      [["masked", "masked"], ["left-to-right", "left to right"], ["leaking", "leaking"]])),
    only(masks, bare(choice(page, "mask_rate", "Masking rate", rates))),
    only(masks, bare(choice(page, "masking", "Masking strategy",
      [["token", "tokens"], ["word", "words"], ["span", "spans"], ["pmi", "PMI"]]))),
    only(of("word2vec"), choice(page, "architecture", "Objective", [["skip-gram", "skip-gram"], ["cbow", "CBOW"]])),
    only(of("ulmfit"), choice(page, "direction", "Direction", same("forward", "backward"))),
    more(page),
  ].map((control) => needsModel(page, control, "run"));
}
