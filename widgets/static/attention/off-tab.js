// Switch off: silence any heads, and watch a prediction change.

import { button, explanation, needsModel, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count, percent, range, signed } from "../frame/numbers.js";
import { idOf } from "./carried.js";
import { Grid } from "./grid.js";
import { drawTokens, guessList, quoted } from "./parts.js";

const STRONGEST = 20;

export const chosenBlank = (page) => (page.data.blanks.includes(page.settings.blank) ? page.settings.blank : -1);

export const guessRows = (conditions) => [
  ["attention", "rank", "token", "probability"],
  ...conditions.flatMap(([name, { guesses }]) => guesses.map((guess, index) => [name, index + 1, ...guess])),
];

function flip(page, ids) {
  if (!page.live) return page.complain("Switching heads needs the model: open the app to do that.");
  const off = new Set(page.settings.off);
  const allOff = ids.every((id) => off.has(id));
  for (const id of ids) off[allOff ? "delete" : "add"](id);
  page.set({ off: [...off] });
}

function drawGrid(grid, side, effects, off, intact) {
  const change = ({ layer, column }) => effects.at(layer, column) - intact;
  const most = effects && Math.max(1e-6, ...side.everyHead().map((place) => Math.abs(change(place))));
  for (const cell of grid.layOut(side)) {
    cell.node.setAttribute("aria-pressed", off.has(idOf(cell)));
    const strength = effects ? change(cell) / most : 0;
    cell.node.style.background = effects
      ? `color-mix(in srgb, var(--lab-${strength < 0 ? "c1" : "c4"}) ${100 * Math.abs(strength)}%, var(--lab-soft))` : "";
    const points = effects && Math.round(100 * change(cell));
    cell.badge.textContent = off.has(idOf(cell)) ? "✕" : points && Math.abs(strength) > 0.25 ? signed(points, 0) : "";
  }
  grid.paintMaps(effects ? null : side);
}

function drawGuesses(page, [before, after], side, off, { answer, intact, changed }) {
  const [guess, probability] = intact.guesses[0];
  const offCount = off.size === 1 ? `head ${[...off]} off` : `${off.size} heads off`;
  after.title.textContent = off.size ? `With ${offCount}` : "With heads off";
  for (const [box, prediction] of [[before, intact], [after, changed]]) {
    box.aside.textContent = prediction && answer ? `${quoted(answer)}: rank ${count(prediction.rank)}` : "";
    replace(box.content, prediction ? guessList(prediction.guesses, answer)
      : explanation("Click heads in the grid to switch them off."));
  }
  const task = side.offers("causal") ? "From the tokens before it" : "With the token masked";
  const result = !changed ? "How many heads can it lose?"
    : answer ? `With ${offCount}, ${quoted(answer)} goes `
      + `from ${percent(intact.probability, { finest: 3 })} to ${percent(changed.probability, { finest: 3 })}.`
      : `With ${offCount}, it guesses ${quoted(changed.guesses[0][0])} (${percent(changed.guesses[0][1], { finest: 0 })}).`;
  page.notice(`${task}, ${side.model.label} guesses ${quoted(guess)} (${percent(probability, { finest: 0 })}). ${result}`);
}

export function offTab(page, details) {
  let side, shown, effects;
  let measuring = null; // the picture and token for which every head is being tried
  const tokens = el("div", { class: "tokens", role: "group", "aria-label": "Token to predict" });
  const [heads, before, after] = [panel("grid-panel"), panel("before", "With every head"), panel("after")];

  const grid = new Grid(page, heads.content, {
    onPick: (place) => flip(page, [idOf(place)]),
    onLayer: (layer) => flip(page, range(side.heads).map((column) => idOf({ layer, column }))),
    onHover: (place, event) => {
      const alone = place && effects && `: ${percent(effects.at(place.layer, place.column), { digits: 1 })} without it alone`;
      page.tip(event, ...(place ? [side.nameOf(place), alone] : []));
    },
  });
  const switchOff = (places) => page.set({ off: places.slice(0, Math.min(STRONGEST, places.length / 2)).map(idOf) });
  const measure = button("Try each head alone", () => {
    measuring = `${page.data.id} ${shown.token}`;
    details.forgetProblems();
    draw([side]);
  }, { class: "lab-primary", title: "Switch off each head in turn, and colour the grid by its effect" });
  const worst = button("", () => {
    const effect = ({ layer, column }) => effects.at(layer, column);
    switchOff(side.everyHead().sort((a, b) => effect(a) - effect(b)));
  });
  const random = button("", () => {
    switchOff(side.everyHead().map((place) => [Math.random(), place]).sort(([a], [b]) => a - b).map(([, place]) => place));
  });
  const actions = el("div", { class: "lab-row actions" },
    measure, worst, random, button("All on", () => page.set({ off: [] })));
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row chooser" }, el("span", { class: "lead" }, "Predict"), needsModel(page, tokens, "model")),
    el("div", { class: "off-tab" }, heads.root, needsModel(page, actions, "model"), before.root, after.root));

  function draw(sides) {
    [side] = sides;
    const found = details.get(["off", chosenBlank(page), ...page.settings.off]);
    const off = new Set(side.everyHead().map(idOf).filter((id) => page.settings.off.includes(id)));
    if (!found.value) {
      if (shown && grid.cells) drawGrid(grid, side, effects, off, shown.intact.guesses[0][1]); // a press shows at once
      return found;
    }
    shown = found.value;
    const { token, intact } = shown;
    const each = ["each", token];
    if (measuring !== `${page.data.id} ${token}` || page.working) {
      measuring = null;
      details.cancel("each");
    }
    effects = (measuring ? details.get(each) : details.peek(each)).value;
    drawTokens(tokens, side, token, (blank) => page.set({ blank }), (at) => page.live && page.data.blanks.includes(at));
    const [guess, probability] = intact.guesses[0];
    const some = Math.min(STRONGEST, Math.floor((side.layers * side.heads) / 2));
    [measure.hidden, worst.hidden] = [Boolean(effects), !effects];
    [worst.textContent, random.textContent] = [`Off: the ${some} most needed`, `Off: ${some} at random`];
    heads.title.textContent = "Click a head, or a layer's number";
    heads.aside.textContent = effects ? `change in ${quoted(guess)} without it, in points` : "";
    drawGrid(grid, side, effects, off, probability); // last, as it takes the room that is left

    drawGuesses(page, [before, after], side, off, shown);
  }

  const table = () => guessRows([
    ["every head", shown.intact], ...(shown.changed ? [[`without ${page.settings.off.join(" ")}`, shown.changed]] : []),
  ]);
  return { root, draw, table, needs: ["internals", "lm"], options: [] };
}
