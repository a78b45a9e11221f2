// Swap one word, and see how much of the difference is left in each network's later states.

import { chart } from "../frame/chart.js";
import { button, panel } from "../frame/controls.js";
import { clamp, el, textWidth } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { line } from "../frame/marks.js";
import { fixed, percent, range } from "../frame/numbers.js";

const COLOURS = ["c5", "c0", "c2"];
const MARGIN_EMS = 9.5;
const MOST_DECADES = 3;

/** Each point stands under its word in the panel above. The swapped word is number `first`. */
function drawCurves(page, host, lines, words, first) {
  const decades = clamp(Math.ceil(-Math.log10(Math.min(...lines.flat()))), 1, MOST_DECADES);
  const ticks = range(decades + 1).map((decade) => 10 ** -decade);
  const [low, floor] = [ticks.at(-1), ticks[MOST_DECADES]];
  chart(page, host, {
    label: "What is left of the swap, by distance", margins: { left: MARGIN_EMS, right: 0, top: 0.7 },
    across: { low: -first - 0.5, high: words - first - 0.5, ticks: range(lines[0].length), format: (gap) => `+${gap}` },
    up: { low, high: 1, log: true, ticks, format: (share) => `${percent(share)}${share === floor ? " or less" : ""}` },
    marks: lines.map((shares, row) => line(shares.map((share, gap) => [gap, clamp(share, low, low ** -0.04)]),
      { class: "curve", colour: COLOURS[row], radius: 0.28, dash: row === 2 ? [7, 5] : undefined })),
  });
}

export function fadingScreen(page) {
  const [traces, curves] = [panel("traces"), panel("curves", "The same, on a log scale")];
  const grid = traces.content.appendChild(el("div", { class: "lab-fill" }));
  const everyWord = button("Mean of all words", () => page.set({ swapped: page.settings.swapped < 0 ? 1 : -1 }));

  function drawTraces(readers, lines, words, swapped) {
    const first = Math.max(0, swapped);
    grid.style.gridTemplateColumns = `${MARGIN_EMS}em repeat(${words.length}, minmax(0, 1fr))`;
    const crowded = words.length > 18;
    const room = (traces.content.clientWidth - MARGIN_EMS * page.em) / words.length - 8;
    const fitted = (word) => page.em * clamp(room / textWidth(word, page.em, 600), 0.65, 1);
    grid.dataset.crowded = crowded;
    refill(grid, el("span", { class: "head" }, swapped < 0 ? "words later" : "click a word"),
      words.map((word, at) => (swapped < 0
        ? el("b", {}, String(at))
        : pick(at, at === swapped, () => page.set({ swapped: at }), { title: word },
          el("span", { style: !crowded && `font-size: ${fitted(word)}px` }, word)))),
      readers.map(({ name, perplexity, unknown }, row) => [
        el("span", { class: "head" }, el("b", { style: `color: color-mix(in srgb, var(--lab-${COLOURS[row]}) 70%, var(--lab-ink))`, title: name }, name),
          el("small", {}, perplexity ? `${row ? "cells" : "state"} · perplexity ${fixed(perplexity, 0)}` : "top forward cells")),
        words.map((word, at) => {
          const value = lines[row][at - first];
          const isUnknown = swapped >= 0 && unknown[at];
          return el("span", { class: `left${isUnknown ? " unknown" : ""}`, title: isUnknown ? `${name} reads “${word}” as <unk>` : value !== undefined && percent(value, { finest: 1 }) },
            value !== undefined && [el("i", { style: `height: calc(${Math.min(1, value)} * (100% - 1.3em)); background: var(--lab-${COLOURS[row]})` }), el("span", {}, percent(value, { finest: 1 }))]);
        }),
      ]));
  }

  function draw({ readers, standIns }) {
    const { words } = page.data;
    const swapped = Math.min(page.settings.swapped, words.length - 1);
    const lines = readers.map(({ shares, mean }) => (swapped < 0 ? mean : [...shares.row(swapped)].slice(swapped)));
    everyWord.setAttribute("aria-pressed", swapped < 0);
    traces.title.textContent = `Swap ${swapped < 0 ? "any word" : `“${words[swapped]}”`}: how much of the change is left later?`;
    const hasUnknown = swapped >= 0 && readers.some(({ unknown }) => unknown.includes(true));
    traces.aside.textContent = `swapped for each of: ${standIns.join(", ")}${hasUnknown ? " · dashed: unknown to that network" : ""}`;
    drawTraces(readers, lines, words, swapped);
    drawCurves(page, curves.content, lines, words.length, Math.max(0, swapped));
    const gap = Math.min(8, lines[0].length - 1);
    page.notice(gap < 1 ? "Nothing follows this word: click an earlier one."
      : `One word changes the memory. Left of that change after ${gap} more word${gap > 1 ? "s" : ""}: ${readers.map(({ name }, row) => `${percent(lines[row][gap], { finest: 1 })} in ${["the plain RNN", "its twin"][row] ?? name}`).join(", ")}.`);
    page.credit("The small twins differ only in their gates, which allow a long memory but do not ensure one");
  }

  const table = ({ readers }) => [
    ["network", "swapped position", "swapped word", "later position", "later word", "share left"],
    ...readers.flatMap(({ name, shares }) => page.data.words.flatMap((word, at) =>
      page.data.words.slice(at).map((later, gap) => [name, at, word, at + gap, later, shares.at(at, at + gap)]))),
  ];
  return { controls: [everyWord], root: el("div", { class: "screen fading" }, traces.root, curves.root), draw, table };
}
