// @ts-check
// What changed: a fine-tuned model beside its parent.

import { explain, modelChoice, panel, segments } from "../frame/controls.js";
import { gunzip, unpack } from "../frame/data.js";
import { el, replace } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";
import { count, fixed, percent, range } from "../frame/numbers.js";
import { openBeside } from "./beside.js";
import { layerName, layerTable, rankedHeads } from "./layers.js";
import { Maps } from "./maps.js";
import { marked, NAMES } from "./parts.js";

/** @import { Page } from "../frame/page.js" */
/**
 * @typedef {{ head?: number[], word?: number }} Click
 * @typedef {object} Changes As widgets/transfer/changes.py makes it.
 * @property {string} [explanation] Why there is nothing else.
 * @property {string} [credit]
 * @property {string} [recordedBy]
 * @property {boolean} [isLabelled] False if the rows carry the model's own answers.
 * @property {boolean} [isOwnData] False if built-in rows stand in for those of its task.
 * @property {string} parent
 * @property {string} model
 * @property {string[]} texts
 * @property {number[] | null} weights From the input layer up.
 * @property {number[]} similarities
 * @property {any} heads
 * @property {any} map
 * @property {{ word: string, moved: number }[]} words
 * @property {any} forgotten
 */

const SUBJECTS = [...["tuned", "lora", "own"].map((way) => [way, NAMES[/** @type {"own"} */ (way)]]), ["example", "BERT-base example"]];
const OPENING_DATA = "demo-question-types";
const UNMOVED = 0.0005;

const isEven = (/** @type {number[]} */ moved) => Math.max(...moved) < 1.5 * Math.min(...moved);

/** Where most of a movement lies. @param {number[]} moved from the bottom up */
function lean(moved) {
  const [bottom, middle, top] = [0, Math.floor((moved.length - 1) / 2), moved.length - 1].map((layer) => moved[layer]);
  return top > 2 * Math.max(bottom, middle) ? "mostly at the top" : bottom > 2 * top ? "most at the bottom" : "well below the top too";
}

/** What the numbers say, which need not be what the papers found. @param {Changes} changes */
function notice({ similarities, weights }) {
  const moved = similarities.map((each) => 1 - each);
  if (weights?.every((each) => each === 0)) return "No weight of this model differs from its parent's: only the new head has learned.";
  if (moved.length < 2) return `This model is one table of vectors, and they moved by ${fixed(moved[0])}.`;
  if (Math.max(...moved) < UNMOVED) return "The states have hardly moved at any layer.";
  const [top, middle] = [moved.length - 1, Math.floor((moved.length - 1) / 2)];
  const states = `The states moved ${lean(moved)}: by ${fixed(moved[top])} at ${layerName(top)}, and ${fixed(moved[middle])} at ${middle ? layerName(middle) : "the input"}.`;
  return weights && top > 1 ? `${states} The weights moved ${isEven(weights.slice(1)) ? "about evenly" : lean(weights.slice(1))}.` : states;
}

/** @param {ReturnType<typeof panel>} box @param {Changes} changes */
function drawForgotten({ root, content, aside }, { forgotten }) {
  aside.textContent = aside.title = "";
  if (!forgotten) return explain(content, "This model's parent guesses no words, so there is nothing to forget.");
  const { right, losses, blanks, borrows } = forgotten;
  root.table = () => [["text", "word", "chance before", "chance after", "now guesses"],
    ...blanks.map((/** @type {any} */ { text, chances, guess }) => [text.join(""), text[1], ...chances, guess])];
  const change = (/** @type {string[]} */ [before, after]) => `${before} → ${after}`;
  aside.textContent = `right: ${change(right.map((/** @type {number} */ each) => percent(each)))} · loss: ${change(losses.map((/** @type {number} */ each) => fixed(each, 1)))}`;
  aside.title = `On ${count(forgotten.count)} tokens of model-written everyday sentences${borrows ? ", with the parent's head for guessing words" : ""}`;
  if (!blanks.length) return explain(content, "It still guesses every everyday word that its parent guessed.");
  replace(content, el("table", { class: "lab-fill" },
    el("tr", {}, ["Words that it no longer guesses", "Chance", "Now guesses"].map((name) => el("th", {}, name))),
    blanks.map((/** @type {any} */ { text, chances, guess }) => el("tr", {},
      el("td", { title: text.join("") }, marked([text[0].length > 22 ? `…${text[0].slice(-22).replace(/^\S*/, "")}` : text[0], text[1], text[2]])),
      el("td", {}, change(chances.map((/** @type {number} */ each) => percent(each, { finest: 1 })))), el("td", {}, guess)))));
}

/** @param {Changes} changes @param {(click: Click) => void} open */
const wordButtons = ({ words }, open) => words.length > 0 && words[0].moved > UNMOVED && [el("span", {}, "Words that moved most"),
  words.map(({ word, moved }, place) => el("button", {
    type: "button", "data-key": `word ${place}`, title: `1 − cosine at the top layer: ${fixed(moved)}. Open it in Polysemy`, onclick: () => open({ word: place }),
  }, word))];

class ChangedScreen {
  layers = panel("layers");
  forgotten = panel("forgotten", "What the language model forgot");
  standIn = el("small", { class: "lab-urgent stand-in" }, "These are built-in rows. Choose Data to see your own.");
  words = el("div", { class: "lab-row moved-words" });
  /** @type {Changes | undefined} */ example;
  /** @type {Promise<void> | undefined} */ fetching;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.maps = new Maps(page, ["Before", "After"]);
    const subjects = segments(page, "changed", "Fine-tuned model", SUBJECTS);
    const parent = modelChoice(page, "parent", "Parent", /** @type {any} */ ({ none: "Find it" }));
    page.watch(() => {
      SUBJECTS.forEach(([way], index) => {
        subjects.children[index].setAttribute("aria-pressed", way === this.subject);
        subjects.children[index].hidden = !this.subjects.includes(way);
      });
      parent.hidden = this.subject !== "own";
      this.standIn.hidden = parent.hidden || this.changes?.isOwnData !== false;
    });
    this.controls = [subjects, parent, this.standIn, this.maps.legend];
    this.layers.root.append(this.words);
    this.root = el("div", { class: "screen changed" }, this.layers.root, this.maps.panels.map((each) => each.root), this.forgotten.root);
  }

  get subjects() {
    const { changes, race } = this.page.data ?? {};
    return [...(changes?.own ? ["own"] : []), ...(race ? ["tuned", "lora"] : []), "example"];
  }

  /** The opening race is of a model with two layers, which is too few to show a trend. */
  get subject() {
    const { changed, data } = this.page.settings;
    if (this.subjects.includes(changed)) return changed;
    return this.subjects[0] === "tuned" && data === OPENING_DATA ? "example" : this.subjects[0];
  }

  /** @returns {Changes | undefined} */
  get changes() { return this.subject === "example" ? this.example : this.page.data.changes[this.subject]; }

  async fetchExample() {
    this.example = unpack(JSON.parse(await gunzip(await this.page.ask("example"))));
    if (this.root.parentNode) this.draw();
  }

  draw() {
    const { page, changes, subject, layers } = this;
    if (subject === "example" && !changes) this.fetching ??= page.until(this.fetchExample());
    const isDrawn = changes && !changes.explanation;
    this.root.className = `screen changed ${subject} ${isDrawn ? "" : "bare"}`;
    if (!isDrawn) {
      layers.title.textContent = layers.aside.textContent = "";
      for (const node of [this.words, this.maps.legend]) replace(node);
      page.notice("");
      return explain(layers.content, changes?.explanation ?? (subject === "example" ? "Opening the example…" : "This needs a race that has finished."));
    }
    const layer = Math.min(page.settings.layer, changes.similarities.length - 1);
    const open = (/** @type {Click} */ click) => page.until(openBeside(page, subject, click));
    layers.title.textContent = `How far it moved from ${changes.parent}`;
    layers.aside.textContent = subject === "own" || subject === "example" ? changes.model : "";
    refill(layers.content, layerTable(page, changes, layer, open));
    refill(this.words, wordButtons(changes, open));
    this.drawMaps(changes, layer);
    drawForgotten(this.forgotten, changes);
    page.notice(`${notice(changes)} Click a layer${changes.heads && page.live ? ", a head" : ""}${page.live ? " or a word" : ""}.`);
    page.recordedBy = changes.recordedBy ?? "";
    if (changes.credit) page.credit(changes.credit);
  }

  /** @param {Changes} changes @param {number} layer */
  drawMaps({ map, isLabelled }, layer) {
    this.maps.panels.forEach(({ title }, moment) => { title.textContent = `${moment ? "After" : "Before"}, ${layerName(layer)}`; });
    if (!map) return this.maps.explain("There is too little to draw.");
    this.maps.draw({ ...map, alike: map.alike?.[layer], at: (moment, item) => map.points.row(layer, moment, item) });
    if (isLabelled === false) this.maps.legend.prepend(el("small", {}, "Its own answers:"));
  }

  table() {
    const { changes } = this;
    const header = ["layer", "head", "weights moved", "CKA", "attention moved"];
    if (!changes?.similarities) return [header];
    return [header, ...range(changes.similarities.length).map((layer) => [layer, "", changes.weights?.[layer] ?? "", changes.similarities[layer], ""]),
      ...rankedHeads(changes).map(([layer, head, share]) => [layer + 1, head + 1, "", "", share])];
  }
}

/** @param {Page} page */
export const changedScreen = (page) => new ChangedScreen(page);
