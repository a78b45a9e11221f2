// Next-sentence prediction: the pair as the model reads it, its answer, and other pairs to compare.

import { button, needsModel, panel, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";
import { withOwnPair } from "./linked.js";
import { plural, scrollPanel } from "./parts.js";

const KINDS = { yours: "your pair", swapped: "B, then A", repeated: "A twice", random: "a random B" };

export function nextScreen(shared) {
  const page = withOwnPair(shared);
  const pair = scrollPanel("pair", "One input, two segments");
  const answer = panel("answer", "Read from the top state of the first token");
  const others = scrollPanel("others", "The same question for other pairs");
  const root = el("div", { class: "screen next" }, pair.root, answer.root, others.root);
  pair.aside.textContent = "each token is marked A or B";
  others.aside.textContent = "probability that B follows A";

  function drawAnswer({ probability, scores }) {
    const outcome = (name, p, score) => el("div", { class: p >= 0.5 && "winner" },
      el("span", {}, name, el("small", {}, ` score ${fixed(score)}`)), el("b", {}, percent(p)), bar(p));
    replace(answer.content, el("div", { class: "lab-fill" },
      outcome("B follows A", probability, scores[0]), outcome("B is random", 1 - probability, scores[1])));
  }

  function advice([own, ...rest]) {
    const [swapped, repeated] = ["swapped", "repeated"].map((name) => rest.find(({ kind }) => kind === name));
    const verdict = `The model gives ${percent(own.probability)} to “B follows A”`;
    if (!swapped) return `${verdict}.`;
    const both = `${verdict}, and ${percent(swapped.probability)} with the two swapped.`;
    const preferred = rest.filter(({ kind, probability }) => kind === "random" && probability > own.probability).length;
    if (preferred) return `${verdict}, and more to ${plural(preferred, "random sentence")}: if B does follow, the model has missed it.`;
    const acceptsBoth = own.probability > 0.5 && swapped.probability > 0.5;
    if (acceptsBoth) return `${both} It accepts either order: a shared topic is enough.`;
    return repeated?.probability > 0.5 ? `${both} It accepts A after A: shared words are enough.` : both;
  }

  function draw(data) {
    replace(pair.inside, data.labels.map((label, at) => el("span",
      { class: `chip segment-${data.segments[at]}` },
      label, el("small", {}, "AB"[data.segments[at]]))));
    drawAnswer(data.rows[0]);
    const row = ({ kind, first, second, probability }) => el("tr", { class: kind },
      el("td", {}, el("small", {}, KINDS[kind])), el("td", { title: first }, first), el("td", { title: second }, second),
      el("td", {}, el("div", { class: "measure" }, bar(probability), el("b", {}, percent(probability)))));
    const heads = ["", "A", "B", ""].map((head) => el("th", {}, head));
    replace(others.inside, el("table", {}, el("tr", {}, heads), data.rows.map(row)));
    page.notice(advice(data.rows));
    const skipped = data.tooLong ? ` · ${plural(data.tooLong, "pair")} left out: too long for the model` : "";
    page.credit(`The random sentences are model-written${skipped}`);
  }

  const table = ({ rows }) => [
    ["pair", "A", "B", "score: follows", "score: random", "probability that B follows A"],
    ...rows.map(({ kind, first, second, scores, probability }) => [KINDS[kind], first, second, ...scores, probability]),
  ];

  const swap = button("Swap", () => page.set({ first: page.settings.second, second: page.settings.first }));
  const controls = [
    textBox(page, "first", "Sentence A"), textBox(page, "second", "Sentence B"), needsModel(page, swap, "first"),
  ];
  return { controls, root, draw, table };
}
