// Polysemy: one selection and one layer, followed by every panel of every model.

import { segments, shownWhen, stateButton, toggle } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { Across, layersOf } from "./across.js";
import { inputs, withTyped } from "./inputs.js";
import { Layers } from "./layers.js";
import { Column } from "./column.js";
import { drawStrip, isTyped, textOf } from "./sentence.js";
import { Side } from "./side.js";
import { positions, table } from "./table.js";

const COLOURED_SENSES = 7;

const isAcross = ({ settings }) => settings.layers.length > 0 && !settings.lineup;

function senseOf(page, point) {
  const { name, gloss } = page.data.senses[point.sense] ?? {};
  return isTyped(point) ? "typed by you" : [name, gloss].filter(Boolean).join(": ");
}

function follow(page, sentence, position, word) {
  const text = textOf(sentence);
  const known = page.data.points.find((point) => point.at[0] === position && textOf(point) === text);
  if (known) page.set({ selected: known.id });
  else if (page.live) page.set({ word: word.toLowerCase(), ...withTyped(page, text, position) });
  else page.complain("Following another word needs the model: open the app to do that.");
}

function advice(page, stray) {
  const { word, models, points, notices } = page.data;
  if (stray) return [`“${word}” is not in this sentence: click the word that you want to follow.`, { urgent: true }];
  if (!points.length) return [""];
  if (notices.length) return [notices.join(" "), { urgent: true }];
  if (points.length === 1) return [`This is the only use of “${word}”. Move through the layers to see its nearest other words change.`];
  if (isAcross(page)) return [`Each dot is “${word}” in one sentence. All the maps of a model have one scale. Click any dot.`];
  if (page.data.lineup) return [`word2vec gives “${word}” one dot and one list of neighbours, whatever the sentence. The later models read the context. Click any dot.`];
  if (models.some(({ layers }) => layers === 1)) return [`A static table has one vector for “${word}”, so every sentence lands on one dot and gets the same neighbours.`];
  if (models.length > 1) return ["Both models read the same sentences. Click a dot, and compare the neighbours that each gives it."];
  return [`Each dot is “${word}” in one sentence. Press Play: the dots start together, and context pulls them apart. Click any dot or word.`];
}

/** The selected point, or else the selected typed sentence if the word is not in it. `kept` is the one on the screen. */
function select(page, kept) {
  const { points, typed } = page.data;
  const { selected } = page.settings;
  const sentence = selected.split(":")[0];
  let index = points.findIndex(({ id }) => id === selected);
  if (index < 0) index = points.findIndex(({ id }) => id.startsWith(`${sentence}:`));
  if (index >= 0) return { index };
  const parts = selected.startsWith("t") && typed[selected.slice(1).split(":")[0]];
  if (parts) return { index: null, stray: { parts } };
  if (page.working && kept !== undefined) return { index: kept }; // until the new picture comes
  return { index: points.length ? 0 : null };
}

function drawLegend(page, legend, onSense) {
  const { senses, points } = page.data;
  const entry = (name, fill, title, index = null) => {
    const show = (only) => () => onSense(only);
    const events = { onpointerenter: show(index), onfocus: show(index), onpointerleave: show(null), onblur: show(null) };
    const first = points.find((point) => point.sense === index);
    return el("button", { type: "button", title, ...events, onclick: () => first && page.set({ selected: first.id }) },
      el("i", { style: `background: ${fill}` }), name);
  };
  const others = senses.length - COLOURED_SENSES;
  replace(legend,
    senses.slice(0, COLOURED_SENSES).map(({ name, gloss }, index) => entry(name, colour(index), gloss, index)),
    others > 0 && entry(`${others} more`, colour(-1)),
    points.some(isTyped) && entry("yours", "var(--lab-ink)"));
}

function scrubRow(page, layers) {
  const spread = () => [...new Set([0, 1, 2, 3].map((third) => Math.round((third * layers.top) / 3)))];
  const across = stateButton(page, "Several layers", () => page.set({ layers: isAcross(page) ? [] : spread() }), () => isAcross(page), { class: "lineup" });
  return el("div", { class: "lab-row scrub" },
    [layers.button, layers.slider].map((control) => shownWhen(page, () => !isAcross(page), control)),
    shownWhen(page, ({ lineup }) => !lineup, across),
    segments(page, "projection", "Projection", [["pca", "PCA"], ["umap", "UMAP"]]),
    toggle(page, "centre", "Centre", "Subtract the layer's mean vector before taking cosines"),
    shownWhen(page, () => !isAcross(page), toggle(page, "trails", "Trails", "Show where the points have just been")));
}

/** A measured picture may replace the recorded one under a resting pointer, which holds while these stay. */
const usesOf = ({ word, points }) => JSON.stringify([word, points.map(textOf)]);

function arrange(page, both) {
  const { data: { lineup, models }, settings } = page;
  both.dataset.count = lineup || isAcross(page) ? "many" : models.length;
  both.style.setProperty("--columns", isAcross(page) ? 1 : models.length);
  both.dataset.detail = settings.detail;
}

function explainPicture(page, invitation, stray) {
  const { credit, points, word } = page.data;
  page.notice(...advice(page, stray));
  page.credit(points.length ? credit : "");
  invitation.textContent = `No sentence here has “${word}” yet: type some above, or paste them under Sentences.`;
  invitation.hidden = points.length > 0;
}

/** It resolves once the next frame is on the screen, or soon in a tab that gets no frames. */
const painted = () => new Promise((resolve) => {
  requestAnimationFrame(() => setTimeout(resolve));
  setTimeout(resolve, 100);
});

/** All besides the data that the picture depends on. */
const lookOf = ({ settings, root, body }, chosen) => (
  JSON.stringify([chosen, { ...settings, typed: null, selected: null }, root.dataset.theme, body.clientWidth, body.clientHeight]));

export function create(page) {
  let hovered = null; // a point: it is previewed until the pointer leaves
  let sense = null;
  let pinned = 0; // null while the large sentence lacks the word
  let awaitsFrame = false; // a typed dot has been drawn, and the rest follows once that is on the screen
  let loaded, look;
  const strip = el("p", { class: "strip" });
  const legend = el("div", { class: "legend" });
  const invitation = el("p", { class: "lab-panel lab-explanation invitation", hidden: true });
  const layers = new Layers(page, paint);
  const handlers = (index) => ({ onHover, onPick, onLayer: (layer) => layers.choose(layer, page.data.models[index]) });
  const pair = [0, 1].map((index) => new Side(page, handlers(index)));
  const columns = [0, 1, 2, 3, 4].map((index) => new Column(page, handlers(index)));
  const across = new Across(page, handlers(0));
  const both = el("div", { class: "sides" }, [...pair, ...columns, across].map(({ root }) => root));
  const sides = () => (isAcross(page) ? [across] : (page.data.lineup ? columns : pair).slice(0, page.data.models.length));
  const selection = () => select(page, loaded === page.data ? pinned : undefined);

  both.table = () => positions(page.data, page.data.models, (model) => (isAcross(page) ? layersOf(page, model) : [layers.shownIn(model)]));
  page.controls.append(...inputs(page));
  page.body.append(strip, invitation, both, scrubRow(page, layers));
  // Work may end with no new picture, and the selection that waited for one must then be shown.
  const waitsInVain = () => !page.working && loaded.models.some(({ wordsFollow }) => wordsFollow);
  page.watch(() => loaded && loaded === page.data && (selection().index !== pinned || waitsInVain()) && draw());

  function onHover(index, event) {
    const point = page.data.points[index];
    if (point) page.tip(event, el("small", {}, senseOf(page, point) || "Click to keep this one"));
    else page.tip();
    if (index === hovered) return;
    hovered = index;
    showSentence();
    paint();
  }

  function onPick(point) {
    hovered = null;
    page.set({ selected: page.data.points[point].id });
  }

  function showSentence() {
    const sentence = page.data.points[hovered] ?? (selection().stray || page.data.points[pinned]);
    if (sentence) drawStrip(strip, sentence, (position, word) => follow(page, sentence, position, word));
    else replace(strip);
  }

  function paint() {
    if (loaded !== page.data || !page.data.points.length) return;
    sides().forEach((side, index) => side.paint({ layer: layers.shownIn(page.data.models[index]), focus: hovered ?? pinned, sense, dotFirst: awaitsFrame }));
    both.dataset.layer = layers.shown;
  }

  function drawTheRest() {
    [awaitsFrame, look] = [false, null];
    draw();
  }

  function load() {
    const { word, points, senses } = page.data;
    awaitsFrame = loaded?.word === word && loaded.points.length > 0 && loaded.points.length < points.length && !page.data.lineup;
    if (awaitsFrame) page.until(painted().then(drawTheRest));
    if (!loaded || usesOf(loaded) !== usesOf(page.data)) [hovered, sense] = [null, null];
    const keepsLegend = awaitsFrame && loaded.senses === senses && loaded.points.some(isTyped);
    if (!keepsLegend) drawLegend(page, legend, (only) => { sense = only; paint(); });
    loaded = page.data;
  }

  function draw() {
    if (awaitsFrame) return;
    const { models, points } = page.data;
    const { index, stray } = selection();
    const before = look;
    look = lookOf(page, [index, stray]);
    if (loaded !== page.data) load();
    else if (page.working && look === before) return; // the cores are better spent on the answer
    pinned = index;
    explainPicture(page, invitation, stray);
    both.hidden = !points.length;
    if (points.length) loadSides(models);
    layers.follow();
    paint();
    showSentence(); // last, as it measures itself
  }

  function loadSides(models) {
    arrange(page, both);
    for (const side of [...pair, ...columns, across]) side.root.hidden = !sides().includes(side);
    const legendHost = models.length > 1 || isAcross(page) ? both : pair[0].panels.map.root;
    if (legend.parentNode !== legendHost) legendHost.append(legend);
    sides().forEach((side, place) => side.load(models[place]));
  }

  return { draw, table: () => table(page.data), reset: () => layers.play(false), close: () => layers.close() };
}
