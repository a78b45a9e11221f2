// Analogies: b − a + c as arrows, and the true ranking with the given words left in, struck out.

import { boxIn, panel, segments, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count, fixed } from "../frame/numbers.js";
import { drawingIn, examples, rareTag } from "./parts.js";
import { drawPlane } from "./plane.js";

const CAPTIONS = {
  textbook: "Turned to suit the answer, which hides most of the miss. Trust the cosines.",
  true: "The given words and the blue arrows are to scale. Other words are shadows.",
};

/** Each word once, nearest first. */
function ranking({ given, answers }) {
  const once = given.filter(({ word }, index) => given.findIndex((each) => each.word === word) === index);
  return [...once, ...answers].sort((first, second) => second.cosine - first.cosine);
}

function verdict({ answers: [answer], expected, lacks, nearest_of_all: nearest }) {
  const missed = expected && expected.word !== answer.word;
  const place = expected?.rank ? `is number ${count(expected.rank)}` : "is left out";
  const outcome = !missed
    ? `The answer is “${answer.word}”.`
    : `A miss: the answer is “${answer.word}”, and “${expected.word}” ${place}.`;
  const rule =
    nearest === answer.word
      ? "It wins even against the three given words, which are always left out."
      : `The three given words are left out: otherwise “${nearest}” would win.`;
  return [
    `${outcome} ${rule}${lacks ? ` The model has no vector for “${lacks}”.` : ""}`,
    { urgent: Boolean(missed || lacks) },
  ];
}

function row(match, { expected }) {
  const kind = !match.rank
    ? "left-out"
    : match.rank === 1
      ? "answer"
      : match.word === expected?.word
        ? "expected"
        : "";
  return el(
    "div",
    { class: kind, title: match.word },
    el("small", {}, match.rank ? count(match.rank) : "given"),
    el("span", { class: "word" }, el("span", {}, match.word), rareTag(match)),
    el("span", { class: "meter" }, el("i", { style: `width: ${100 * Math.max(0, match.cosine)}%` })),
    el("span", { class: "cosine" }, fixed(match.cosine)),
  );
}

function questionRow(page) {
  const forget = () => ({ expected: "" }); // it was the answer to another question
  const box = (name, label) =>
    textBox(page, name, label, { also: (word) => (word === page.settings[name] ? {} : forget()) });
  const presets = page.spec.extras.analogies.map(([a, b, c, expected]) => [
    `${a} : ${b} :: ${c}`,
    { a, b, c, expected },
  ]);
  const guess = textBox(page, "expected", "is to", { placeholder: "a guess" });
  return el("div", { class: "lab-row inputs" },
    el("div", { class: "lab-row question" }, box("a", "Word"), box("b", "is to"), box("c", "as"), guess),
    examples(page, presets));
}

export function analogiesScreen(page) {
  const panels = { plane: panel("plane-panel", "The same arrow, laid twice"), list: panel("list-panel") };
  const plane = drawingIn(panels.plane, "The analogy as arrows", "plane");
  const list = boxIn(panels.list, "ranking");
  const facts = el("div", { class: "facts" });
  const caption = el("small");
  panels.plane.root.append(
    el(
      "div",
      { class: "angle" },
      segments(page, "plane", "Seen from", [
        ["textbook", "Textbook angle"],
        ["true", "True lengths"],
      ]),
      caption,
    ),
  );
  panels.list.aside.textContent = "cosine";
  panels.list.root.append(facts);

  function draw(data) {
    const [a, b, c] = data.given.map(({ word }) => word);
    const [answer, plain] = [data.answers[0].word, data.without_arrow];
    panels.list.title.textContent = `Nearest to ${b} − ${a} + ${c}`;
    caption.textContent = CAPTIONS[page.settings.plane];
    drawPlane(plane, data, data.planes[page.settings.plane], page.em);
    replace(
      list,
      ranking(data).map((match) => row(match, data)),
    );
    replace(
      facts,
      el(
        "p",
        {},
        `The arrows ${a} → ${b} and ${c} → ${answer} have a cosine of `,
        el("b", {}, fixed(data.arrows_cosine)),
        "; parallel ones would have 1.",
      ),
      el("p", {}, `With no arrow at all, “${c}” leads to `, el("b", {}, plain), plain === answer ? " too." : "."),
    );
    page.notice(...verdict(data));
  }

  return {
    words: ["a", "b", "c"],
    inputs: questionRow(page),
    root: el("div", { class: "screen analogies" }, panels.plane.root, panels.list.root),
    draw,
    table: (data) => [
      ["a", "b", "c", "word", "rank", "cosine with b − a + c", "rare"],
      ...ranking(data).map((each) => [
        ...data.given.map(({ word }) => word),
        each.word,
        each.rank ?? "given",
        each.cosine,
        each.rare ? "yes" : "no",
      ]),
    ],
  };
}
