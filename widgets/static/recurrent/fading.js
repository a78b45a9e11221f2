// Swap one word, and see how much of the difference is left in each network's later states.

import { button, panel } from "../frame/controls.js";
import { clamp, el, percent, replace, svg, textWidth } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { range } from "../frame/numbers.js";
import { columnLabel } from "./parts.js";

const COLOURS = ["var(--lab-c5)", "var(--lab-c0)", "var(--lab-c2)"];
const MARGIN_EMS = 9.5;
const MOST_DECADES = 3;
const share = (value) => (value < 0.001 ? "<0.1%" : percent(value, value < 0.095 ? 1 : 0));

export function fadingScreen(page) {
  const [traces, curves] = [panel("traces"), panel("curves", "The same, on a log scale")];
  const grid = traces.content.appendChild(el("div", { class: "lab-fill" }));
  const chart = curves.content.appendChild(svg("svg", { class: "lab-fill", role: "img", "aria-label": "What is left of the swap, by distance" }));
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
        el("span", { class: "head" }, el("b", { style: `color: color-mix(in srgb, ${COLOURS[row]} 70%, var(--lab-ink))`, title: name }, name),
          el("small", {}, perplexity ? `${row ? "cells" : "state"} · perplexity ${perplexity.toFixed(0)}` : "top forward cells")),
        words.map((word, at) => {
          const value = lines[row][at - first];
          const isUnknown = swapped >= 0 && unknown[at];
          return el("span", { class: `left${isUnknown ? " unknown" : ""}`, title: isUnknown ? `${name} reads “${word}” as <unk>` : value !== undefined && share(value) },
            value !== undefined && [el("i", { style: `height: calc(${Math.min(1, value)} * (100% - 1.3em)); background: ${COLOURS[row]}` }), el("span", {}, share(value))]);
        }),
      ]));
  }

  function drawCurves(readers, lines, words, swapped) {
    const { em } = page;
    const { clientWidth: width, clientHeight: height } = curves.content;
    const [left, first] = [MARGIN_EMS * em, Math.max(0, swapped)];
    const step = (width - left) / words.length;
    const decades = clamp(Math.ceil(-Math.log10(Math.min(...lines.flat()))), 1, MOST_DECADES);
    const x = (gap) => left + (first + gap + 0.5) * step;
    const y = (value) => 0.7 * em + clamp(-Math.log10(value) / decades, -0.04, 1) * (height - 2.6 * em);
    replace(chart,
      range(decades + 1).map((decade) => [
        svg("path", { class: "grid", d: `M${left},${y(10 ** -decade)}H${width}` }),
        svg("text", { class: "muted", x: left - 0.5 * em, y: y(10 ** -decade) + 0.3 * em, "text-anchor": "end" },
          decade < MOST_DECADES ? percent(10 ** -decade) : "0.1% or less"),
      ]),
      lines[0].map((_, gap) => columnLabel(`+${gap}`, x(gap), height - 0.3 * em, step, 0.8 * em, { class: "muted" })),
      lines.map((line, row) => svg("g", { class: "curve", style: `color: ${COLOURS[row]}`, "data-name": readers[row].name },
        svg("path", { d: `M${line.map((value, gap) => [x(gap), y(value)]).join("L")}`, "stroke-dasharray": row === 2 && "7 5" }),
        line.map((value, gap) => svg("circle", { cx: x(gap), cy: y(value), r: 0.28 * em })))));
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
    drawCurves(readers, lines, words, swapped);
    const gap = Math.min(8, lines[0].length - 1);
    page.notice(gap < 1 ? "Nothing follows this word: click an earlier one."
      : `One word changes the memory. Left of that change after ${gap} more word${gap > 1 ? "s" : ""}: ${readers.map(({ name }, row) => `${share(lines[row][gap])} in ${["the plain RNN", "its twin"][row] ?? name}`).join(", ")}.`);
    page.credit("The small twins differ only in their gates, which allow a long memory but do not ensure one");
  }

  const table = ({ readers }) => [
    ["network", "swapped position", "swapped word", "later position", "later word", "share left"],
    ...readers.flatMap(({ name, shares }) => page.data.words.flatMap((word, at) =>
      page.data.words.slice(at).map((later, gap) => [name, at, word, at + gap, later, shares.at(at, at + gap)]))),
  ];
  return { controls: [everyWord], root: el("div", { class: "screen fading" }, traces.root, curves.root), draw, table };
}
