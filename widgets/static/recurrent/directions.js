// ELMo's two language models guess the same word, each from its own side of it.

import { panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { count, percent } from "../frame/numbers.js";
import { ranked } from "../frame/ranked.js";

const WAYS = ["forward", "backward"];
const SPECIAL = new Map([["<unk>", "(some rare word)"], ["<s>", "(sentence start)"], ["</s>", "(sentence end)"]]);

export function directionsScreen(page) {
  const strip = el("p", { class: "strip" });
  const sides = [panel("forward", "Forward → predicts the next word"), panel("backward", "← Backward predicts the previous word")];

  function drawSide(way, { guesses, probability, rank }, hidden, isOutside, vocabulary) {
    const { words } = page.data;
    const seen = way ? words.slice(hidden + 1) : words.slice(0, hidden);
    const blank = el("b", { class: "blank" }, "?");
    const near = way ? seen.slice(0, 7) : seen.slice(-7);
    const edge = seen.length > near.length ? "…" : "";
    const row = (word, p, isOwn) => ranked(word, p / guesses[0][1], percent(p), { class: isOwn ? "own" : "" });
    const own = isOutside ? `(some rare word)` : words[hidden];
    sides[way].aside.textContent = `“${own}” is number ${count(rank)} of ${count(vocabulary)}`;
    replace(sides[way].content, el("div", { class: "lab-fill lab-ranking" },
      el("p", { class: "seen" }, way ? [blank, ` ${near.join(" ")} ${edge}`] : [`${edge} ${near.join(" ")} `, blank]),
      guesses.map(([word, p], index) => row(SPECIAL.get(word) ?? word, p, index + 1 === rank)),
      rank > guesses.length ? row(own, probability, true) : el("div", { class: "lab-ranked" })));
  }

  function draw({ expected, outside, vocabulary, guesser }) {
    const { words, models: [model] } = page.data;
    if (guesser !== model.name) page.credit(`These are ${guesser}'s guesses: ${model.label} was released without its softmax`);
    const hidden = Math.min(page.settings.hidden, words.length - 1);
    strip.classList.toggle("long", words.length > 16);
    refill(strip, words.map((word, at) => pick(at, at === hidden, () => page.set({ hidden: at }),
      { class: at < hidden ? "forward" : at > hidden ? "backward" : false }, word)));
    WAYS.forEach((_, way) => drawSide(way, expected[hidden][way], hidden, outside[hidden], vocabulary));
    page.notice(outside[hidden]
      ? `ELMo can read “${words[hidden]}”, but it is outside the words that it can predict.`
      : "Click a word. Each direction guesses it from one side alone: the two never meet until their states are joined.",
    { urgent: outside[hidden] });
  }

  const table = ({ expected }) => [
    ["position", "word", "direction", "probability of the word", "its rank", "guess", "probability of the guess"],
    ...expected.flatMap((pair, at) => pair.flatMap(({ guesses, probability, rank }, way) =>
      guesses.map((guess) => [at, page.data.words[at], WAYS[way], probability, rank, ...guess]))),
  ];
  return { controls: [], root: el("div", { class: "screen directions" }, strip, sides.map(({ root }) => root)), draw, table };
}
