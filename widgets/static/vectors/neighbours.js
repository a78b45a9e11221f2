// Neighbours: the words nearest to one word, their vectors, and how unusual such cosines are.

import { chart } from "../frame/chart.js";
import { boxIn, button, panel, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { box, line, note } from "../frame/marks.js";
import { count, fixed } from "../frame/numbers.js";
import { drawCompass } from "./compass.js";
import { RARE, drawingIn, examples, rareTag, stripes } from "./parts.js";

function drawHistogram(page, host, { histogram: { values }, near }) {
  const most = Math.max(...values);
  const edge = (bin) => (2 * bin) / values.length - 1;
  const bins = [...values].map((words, bin) => words > 0 && box([edge(bin), edge(bin + 0.9)], [0, words],
    { colour: "grey", tip: () => `${count(words)} from ${fixed(edge(bin), 3)} to ${fixed(edge(bin + 1), 3)}` }));
  chart(page, host, {
    label: "Histogram of the cosines with all other words", margins: { left: 0.8, top: 0 },
    across: { low: -1, high: 1, ticks: [-1, -0.5, 0, 0.5, 1] }, up: { low: 0, high: most, ticks: [0], format: () => "" },
    marks: [
      bins,
      near.map(({ cosine }) => line([[cosine, 0], [cosine, 0.25 * most]], { colour: "accent", width: 2 })),
      note([(near[0].cosine + near.at(-1).cosine) / 2, 0.25 * most], `the nearest ${near.length}`, { colour: "accent", drop: -0.35 }),
    ],
  });
}

function wordRow(page, each, vector) {
  const follow = () => (page.live ? page.set({ word: each.word }) : page.complain("Following another word needs the model: open the app to do that."));
  return button(
    [el("span", { class: "word" }, each.word, rareTag(each)), stripes(page, vector), el("span", { class: "cosine" }, fixed(each.cosine))],
    follow, { title: each.word });
}

export function neighboursScreen(page) {
  const panels = {
    compass: panel("compass-panel", "Nearest words"),
    list: panel("list-panel", "Their vectors"),
    spread: panel("spread-panel"),
  };
  const compass = drawingIn(panels.compass, "The nearest words, each at its true distance", "compass");
  const list = boxIn(panels.list, "vectors");
  const pick = (word) => page.set({ word });
  panels.compass.aside.textContent = "rings: true cosines · like words side by side";
  panels.list.aside.textContent = "a stripe a number: orange +, blue − · cosine";

  function draw(data) {
    const { word, near, ring, units, usual } = data;
    const spokes = ring.map((index, place) => ({
      ...near[index],
      turn: (place + 0.5) / ring.length,
      colour: "var(--lab-accent)",
    }));
    panels.spread.title.textContent = `Cosines with ${count(data.histogram.values.reduce((sum, words) => sum + words))} other words`;
    const { values } = data.histogram;
    panels.spread.root.table = () => [["cosine from", "words"], ...[...values].map((words, bin) => [(2 * bin) / values.length - 1, words])];
    panels.list.root.table = () => [["word", "cosine", ...Array.from(units.row(0), (_, index) => `number ${index}`)], ...[word, ...near].map((each, index) => [each.word, each.cosine, ...units.row(index)])];
    drawCompass(compass, page.em, { centre: word, spokes, onPick: (page.live && pick) || null });
    drawHistogram(page, panels.spread.content, data);
    const focused = list.contains(document.activeElement);
    replace(list, [word, ...near].map((each, index) => wordRow(page, each, units.row(index))));
    if (focused) list.firstChild.focus();
    if (word.rare) page.notice(`“${word.word}” is rare. ${RARE}`, { urgent: true });
    else
      page.notice(
        `“${near[0].word}” is nearest to “${word.word}”, at ${fixed(near[0].cosine)}; a typical word is at ${fixed(usual)}. ` +
          `Near means used alike, not meaning the same. Click a word to go there.`,
      );
  }

  return {
    words: ["word"],
    inputs: el(
      "div",
      { class: "lab-row inputs" },
      textBox(page, "word", "Word", { placeholder: "Any word, then Enter" }),
      examples(
        page,
        page.spec.extras.words.map((word) => [word, { word }]),
      ),
    ),
    root: el(
      "div",
      { class: "screen neighbours" },
      Object.values(panels).map(({ root }) => root),
    ),
    draw,
    table: ({ word, near }) => [
      ["word", "rank", "neighbour", "cosine", "rare"],
      ...near.map((each) => [word.word, each.rank, each.word, each.cosine, each.rare ? "yes" : "no"]),
    ],
  };
}
