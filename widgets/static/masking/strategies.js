// Every strategy on one text, and the collocations that PMI masking keeps together.

import { button, needsModel, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count, fixed, percent } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";
import { explanation, plural, scrollPanel } from "./parts.js";
import { FATES, corpusCredit, corpusPicker, inWords, newDraw, recipeControls, strategyNames } from "./recipe.js";

const TRIALS = 20;
const ABOUT = { token: "single pieces", word: "all of a word", span: "1 to 10 words", pmi: "collocations", own: "at its own rate" };

function passage(data, row) {
  const within = (runs, position) => runs.some(([start, end]) => start <= position && position < end);
  const matches = row.strategy === "pmi" ? data.matches : [];
  const goesOn = (position) => [...row.spans, ...matches] // a unit is drawn with no gaps in it
    .some(([start, end]) => start <= position && position + 1 < end);
  const token = (position) => {
    const fate = row.fates[position];
    const looks = {
      token: true, [fate]: true, chosen: fate !== "untouched", special: data.special[position],
      match: within(matches, position), bridge: goesOn(position), bridged: goesOn(position - 1),
    };
    const title = looks.chosen && `${FATES[fate]}: the model reads ${row.inputs[position]}`;
    const names = Object.keys(looks).filter((name) => looks[name]);
    return el("span", { class: names.join(" "), title }, data.labels[position]);
  };
  return el("div", { class: "lab-content" }, el("div", { class: "lab-fill inside" }, inWords(data, token)));
}

function sizes({ sizes: shares, meanSize }) {
  const name = (index) => `${index + 1}${index === shares.length - 1 ? "+" : ""}`;
  const column = (share, index) => el("span", { title: `${percent(share)} of the units have ${name(index)} tokens` },
    el("i", { style: `height: ${2.6 * share}em` }), el("small", {}, name(index)));
  return el("div", { class: "sizes" },
    el("small", {}, meanSize == null ? "none fits" : `mean ${fixed(meanSize, 1)}`),
    el("div", {}, shares.map(column)));
}

function loss({ loss: [value, error] }, largest) {
  if (value == null) return el("small", {}, "no tokens");
  return el("div", { class: "loss" },
    el("div", {}, el("b", {}, fixed(value)), error != null && el("small", {}, ` ±${fixed(error)}`)),
    bar(value / largest));
}

function drawList(page, list, { corpus, count: total, words, least, best }) {
  list.aside.textContent = "best first";
  const entry = ([text, seen, score]) => el("li", { title: `score ${fixed(score)}` },
    el("span", {}, text), el("small", {}, `${count(seen)}×`));
  const groups = best.filter(([, found]) => found.length)
    .map(([length, found]) => [el("h3", {}, `${length} words`), el("ul", {}, found.map(entry))]);
  replace(list.inside, total ? groups : explanation(`No run of words is seen ${least} times: choose more text.`));
  const source = `${plural(total, "collocation")} from ${count(words)} words of ${corpus}, seen ${least}+ times; those with punctuation are not listed`;
  page.credit([source, corpusCredit(page)].filter(Boolean).join(" · "));
}

function advice(data, measured, names) {
  if (measured.length < 2) {
    const found = data.matches.length;
    return "Half a word or phrase gives the other half away, so "
      + `${names.own ? "Whole word, Span and PMI" : "the lower three"} hide whole units. `
      + (found ? `PMI finds ${plural(found, "collocation")} here (underlined).` : "PMI finds no collocation here.");
  }
  const [easiest, hardest] = [measured[0], measured.at(-1)]
    .map(({ strategy, loss: [value] }) => `${names[strategy]} (${fixed(value)})`);
  return `On this text the loss is lowest under ${easiest} and highest under ${hardest}: `
    + `means of ${data.trials} draws, with their standard errors.`;
}

export function strategiesScreen(page) {
  const rows = el("div", { class: "lab-panel rows" });
  const list = scrollPanel("collocations", "Collocations");
  const root = el("div", { class: "screen strategies" }, rows, list.root);
  const measure = button("Compare losses", () => page.set({ trials: TRIALS }), {
    title: `The model's mean loss over ${TRIALS} draws of each strategy`,
  });
  page.watch(() => { measure.hidden = Boolean(page.data?.noGuesses); });

  function draw(data) {
    const measured = data.rows.filter((row) => row.loss?.[0] != null).sort((a, b) => a.loss[0] - b.loss[0]);
    const hasLosses = data.rows.some((row) => row.loss);
    const head = (text) => el("small", { class: "head" }, text);
    const names = strategyNames(page);
    rows.style.setProperty("--strategies", data.rows.length);
    rows.classList.toggle("with-losses", hasLosses);
    replace(rows,
      head("strategy"), head(`draw ${page.settings.seed}: the coloured tokens are chosen`),
      head("tokens in a unit"), hasLosses && head("loss, nats"),
      data.rows.map((row) => el("div", { class: "strategy", "data-strategy": row.strategy },
        el("div", {}, el("h2", {}, names[row.strategy]), el("small", {}, ABOUT[row.strategy])),
        passage(data, row), sizes(row), hasLosses && loss(row, measured.at(-1)?.loss[0]))));
    drawList(page, list, data.collocations);
    page.notice(advice(data, measured, names));
  }

  const table = (data) => [
    ["strategy", "position", "token", "fate", "model reads", "mean unit size", "mean loss", "standard error"],
    ...data.rows.flatMap((row) => data.labels.map((label, at) => [
      row.strategy, at, label, row.fates[at], row.inputs[at], row.meanSize, ...(row.loss ?? ["", ""])])),
  ];

  const controls = [
    textBox(page, "passage", "Text"), corpusPicker(page), needsModel(page, measure, "trials"), newDraw(page),
    el("div", { class: "lab-row recipe" }, recipeControls(page)),
  ];
  return { controls, root, draw, table };
}
