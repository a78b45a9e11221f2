// One draw: each token's fate, the model's guesses, and the shares over many draws.

import { chart } from "../frame/chart.js";
import { choice, panel, shownWhen, textBox } from "../frame/controls.js";
import { colourName, el, replace } from "../frame/dom.js";
import { DOTTED, endLabels, level, line } from "../frame/marks.js";
import { count, fixed, mean, percent } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";
import { explanation, scrollPanel } from "./parts.js";
import { FATES, corpusPicker, inWords, newDraw, recipeControls, strategyNames } from "./recipe.js";

const LONG_TEXT = 60; // tokens
const FULL_LOSS_BAR = 10; // nats: about that of a blind guess among 30,000 tokens

function drawShares(page, { root, content, aside }, { running, shares: targets, chosenShare }) {
  const draws = running.shape[1];
  const fates = Object.values(FATES).map((name, index) => ({ name, colour: colourName(index), shares: [...running.row(index)] }));
  const written = (share) => percent(share, { digits: 1 });
  root.table = () => [["draws", ...fates.map(({ name }) => name)], ...fates[0].shares.map((_, n) => [n + 1, ...fates.map(({ shares }) => shares[n])])];
  aside.textContent = `${written(chosenShare)} of all tokens are chosen`;
  chart(page, content, {
    label: "The share of each fate, over many draws", explore: true, margins: { right: 7, top: 0.3 },
    across: { low: 1, high: draws, log: true, ticks: [1, 10, 100, draws], title: "draws, starting with this one" },
    up: { low: -0.03, high: 1.03, ticks: [0, 0.5, 1], format: percent },
    marks: [
      fates.map(({ name, colour, shares }, index) => [
        level(targets[index], { colour, dash: DOTTED }),
        line(shares.map((share, n) => [n + 1, share]), { colour, tip: (n) => `${name} after ${n + 1} draws: ${written(shares[n])}` }),
      ]),
      endLabels(fates.map(({ name, colour, shares }) => ({ value: shares.at(-1), text: `${written(shares.at(-1))} ${name}`, colour }))),
    ],
  });
}

function table(data) {
  const guessed = new Map(data.guesses.map((guess) => [guess.position, guess]));
  const header = ["position", "token", "fate", "model reads", "best guess", "its probability", "loss"];
  return [header, ...data.labels.map((label, position) => {
    const guess = guessed.get(position);
    const scored = guess ? [...guess.top[0], guess.loss] : ["", "", ""];
    return [position, label, data.fates[position], data.inputs[position], ...scored];
  })];
}

export function drawScreen(page) {
  const text = scrollPanel("text-panel", "What the model reads");
  const guesses = scrollPanel("guess-panel", "Its guess at each chosen position");
  const shares = panel("share-panel", "Running shares");
  const root = el("div", { class: "screen draw" }, text.root, guesses.root, shares.root);
  const corpus = shownWhen(page, ({ strategy }) => strategy === "pmi", corpusPicker(page));

  /** Hovering a token or its row lights both. */
  function hover(position, ...tip) {
    const light = (on) => root.querySelectorAll(`[data-position="${position}"]`)
      .forEach((node) => node.classList.toggle("lit", on));
    return {
      "data-position": position,
      onpointermove: (event) => { light(true); page.tip(event, ...tip); },
      onpointerleave: () => { light(false); page.tip(); },
    };
  }

  function drawText(data, tips) {
    const token = (position) => {
      const [fate, label] = [data.fates[position], data.labels[position]];
      if (fate === "untouched") return el("span", { class: data.special[position] ? "token special" : "token" }, label);
      const isKept = fate === "kept";
      return el("span", { class: `token chosen ${fate}`, ...hover(position, ...(tips.get(position) ?? [])) },
        el("small", {}, label), el("b", {}, isKept ? label : data.inputs[position]));
    };
    replace(text.inside, inWords(data, token));
    text.inside.classList.toggle("long", data.labels.length > LONG_TEXT);
  }

  function drawGuesses(data, tips) {
    const losses = data.guesses.map(({ loss }) => loss);
    guesses.aside.textContent = losses.length ? `mean loss ${fixed(mean(losses))} nats` : "";
    if (!losses.length) return replace(guesses.inside, explanation(data.noGuesses ?? "No token was chosen."));
    const row = ({ position, top: [[best, p]], loss, rank }) => el("tr",
      { class: data.fates[position], ...hover(position, ...tips.get(position)) },
      el("td", {}, el("span", { class: "chip" }, data.inputs[position])),
      el("td", {}, data.labels[position]),
      el("td", { class: rank === 1 ? "right" : "wrong" },
        `${rank === 1 ? "✓" : "✗"} ${best} `, el("small", {}, percent(p))),
      el("td", {}, el("div", { class: "measure" }, bar(loss / FULL_LOSS_BAR), el("b", {}, fixed(loss)))));
    const heads = ["reads", "answer", "best guess", "loss: −log p(answer)"].map((head) => el("th", {}, head));
    return replace(guesses.inside, el("table", {}, el("tr", {}, heads), data.guesses.map(row)));
  }

  function draw(data) {
    const tips = new Map(data.guesses.map(({ position, top, rank }) => [position, [
      ...top.map(([token, p]) => el("div", {}, el("b", {}, token), ` ${percent(p)}`)),
      el("small", {}, `“${data.labels[position]}” is guess number ${count(rank)}`)]]));
    const chosen = data.fates.filter((fate) => fate !== "untouched").length;
    const right = data.guesses.filter(({ rank }) => rank === 1).length;
    text.aside.textContent = `draw ${page.settings.seed} · the small words are the answers`;
    drawText(data, tips);
    drawGuesses(data, tips);
    drawShares(page, shares, data);
    page.notice(chosen
      ? `The text is its own answer key: the loss is taken at ${count(chosen)} of its ${count(data.labels.length)} `
        + `tokens, whatever their fate.${data.guesses.length ? ` The model gets ${right} right.` : ""}`
      : page.settings.strategy === "own" ? "Your function chose no token in this draw, so there is nothing to learn from."
        : "Nothing fits this budget, so there is nothing to learn from: raise the rate, or type more words.");
  }

  const strategy = choice(page, "strategy", "Strategy", () => Object.entries(strategyNames(page)));
  const controls = [
    textBox(page, "passage", "Text"), strategy, corpus, newDraw(page),
    el("div", { class: "lab-row recipe" }, recipeControls(page)),
  ];
  return { controls, root, draw, table };
}
