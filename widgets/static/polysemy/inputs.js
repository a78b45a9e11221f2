// The row of controls above the picture: which word, which models, which sentences.

import { button, choice, guardPaste, labelled, modelChoice, needsModel, segments, shownWhen, stateButton } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { dataPicker } from "../frame/picker.js";

/** The changes that make `text` the last typed sentence, and select it or one of its words. */
export function withTyped(page, text, position) {
  const typed = [...page.settings.typed.filter((other) => other !== text), text];
  return { typed, selected: `t${typed.length - 1}${position === undefined ? "" : `:${position}`}` };
}

function sentenceBox(page) {
  const send = () => {
    if (box.value.trim()) page.set(withTyped(page, box.value.trim()));
    else page.complain("The sentence is empty: type some words.");
    box.select(); // the next sentence that is called out replaces this one
  };
  const box = el("input", {
    type: "text", placeholder: "Type any sentence, then press Enter", "aria-label": "Your sentence", spellcheck: "false",
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && send(),
  });
  guardPaste(page, box, "typed");
  const clear = button("Clear", () => {
    box.value = "";
    page.set({ typed: [], selected: "" });
  }, { title: "Take the typed sentences off the map", hidden: true });
  page.watch(() => {
    const isEmpty = !page.settings.typed.length;
    if (isEmpty && !clear.hidden && !page.failed && document.activeElement !== box) box.value = ""; // as after Reset
    clear.hidden = isEmpty;
  });
  const add = button("Add", send, { class: "lab-primary" });
  return needsModel(page, el("div", { class: "lab-field lab-wide" }, box, add, clear), "typed");
}

const SMALL_WORDS = new Set("the and for was were are with that this from has had have his her its not but you they she".split(" "));

/** `current` if the lines hold it, or else the word that most of them share. */
function likelyWord(text, current) {
  const counts = new Map();
  for (const line of text.toLowerCase().split("\n")) {
    for (const word of new Set(line.split("|").at(-1).match(/[\p{L}\p{M}]+/gu))) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  if (counts.has(current.toLowerCase())) return current;
  const telling = [...counts].filter(([word]) => word.length > 2 && !SMALL_WORDS.has(word));
  return telling.sort((a, b) => b[1] - a[1])[0]?.[0] ?? current;
}

function sentencePicker(page) {
  let isChosen = false; // the word was typed, so no guess replaces it
  const word = el("input", { type: "text", spellcheck: "false", oninput: () => { isChosen = true; } });
  const use = (changes) => page.set({ corpus: "", sentences: [], selected: "", word: word.value.trim(), ...changes });
  return dataPicker(page, {
    name: "corpus",
    label: "Sentences",
    kind: "corpus",
    shown: () => page.data?.source ?? "Gallery",
    builtIn: "Gallery",
    extra: labelled("Word to follow", word),
    onOpen: () => { [word.value, isChosen] = [page.settings.word, false]; },
    onPick: (corpus) => use({ corpus }),
    paste: {
      hint: "One sentence a line. To colour them, start each with its sense:\nanimal | A mole dug up the lawn.\nspy | The agency suspected a mole.",
      text: () => page.settings.sentences.join("\n"),
      onInput: (text) => { if (!isChosen) word.value = likelyWord(text, page.settings.word); },
      preview: (text) => page.ask("pasted", text.split(/\r?\n/)),
      onPaste: (text) => use({ sentences: text.trimEnd().split(/\r?\n/) }),
    },
  });
}

export function inputs(page) {
  const words = page.spec.extras.gallery.map((word) => [word, word]);
  const own = [
    modelChoice(page, "model", "Model", { statics: true }),
    modelChoice(page, "compare", "Beside", { none: "none", statics: true }),
  ];
  const sizes = segments(page, "lineup", "Sizes", [["minis", "All minis"], ["larger", "With GPT-2 and BERT-base"]]);
  const isOn = () => Boolean(page.settings.lineup);
  const five = stateButton(page, "Five models", () => page.set({ lineup: isOn() ? "" : "minis" }), isOn, { class: "lineup" });
  return [
    choice(page, "word", "Word", words, { other: "any word", also: () => ({ selected: "" }) }),
    needsModel(page, five, "lineup"),
    shownWhen(page, isOn, sizes),
    ...own.map((menu) => shownWhen(page, () => !isOn(), menu)),
    sentenceBox(page),
    sentencePicker(page),
  ];
}
