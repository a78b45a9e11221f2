// The chosen token's guesses and neighbours, and every head's attention.

import { button, explain } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed, percent, range } from "../frame/numbers.js";
import { painter } from "../frame/paint.js";
import { shownHead } from "./parts.js";

function bars({ root, content }, measure, entries) {
  root.table = () => [["token", measure], ...entries.map(({ word, share }) => [word, share])];
  replace(content, el("ol", { class: "lab-fill bars" }, entries.map(({ word, share, figure, right }) =>
    el("li", { class: right && "right" },
      el("i", { style: `width: calc(${Math.max(0, share).toFixed(3)} * (100% - 2.8em))` }),
      el("span", { title: word }, word), el("small", {}, figure)))));
}

export function drawGuesses({ root, title, content }, probe, at, token) {
  title.textContent = token < 0 ? "Guesses" : `Guesses for “${probe.tokens[token]}”`;
  if (token < 0) return explain(content, probe ? "There is nothing to guess from: type more words." : "");
  return bars({ root, content }, "probability", [...probe.guesses.row(at, token)].map((index, rank) => {
    const [word, share] = [probe.words[index], probe.chances.at(at, token, rank)];
    return { word, share, figure: percent(share, { finest: 0 }), right: word === probe.tokens[token] };
  }));
}

export function drawNeighbours({ root, title, aside, content }, probe, at, token) {
  const place = Math.max(0, token);
  title.textContent = probe ? `Near “${probe.tokens[place]}”` : "Neighbours";
  title.title = "The nearest other tokens in the embedding table, less its mean";
  aside.textContent = "cosine";
  if (!probe) return explain(content, "");
  if (probe.unknown[place] && !probe.spells) return explain(content, "It is not in this model's vocabulary.");
  return bars({ root, content }, "cosine", [...probe.neighbours.row(at, place)].map((index, rank) => {
    const share = probe.cosines.at(at, place, rank);
    return { word: probe.words[index], share, figure: fixed(share) };
  }));
}

/** A small map for each head: a row is a query, and a column a key. The chosen one draws the arcs. */
export class Heads {
  constructor(page, panel) {
    Object.assign(this, { page, panel });
    this.grid = el("div", { class: "lab-fill heads" });
    panel.title.textContent = "Attention";
  }

  build(layers, heads) {
    if (this.grid.dataset.shape === `${layers} ${heads}`) return;
    this.grid.dataset.shape = `${layers} ${heads}`;
    replace(this.grid, Array.from({ length: layers * heads }, (_, index) => {
      const name = `Layer ${Math.floor(index / heads) + 1}, head ${(index % heads) + 1}`;
      return button(el("canvas"), () => this.page.set({ head: index }), { "aria-label": name, title: name });
    }));
  }

  draw({ width, height }, probe, at) {
    const { page, grid, panel } = this;
    panel.aside.textContent = "";
    if (!probe?.attention) return explain(panel.content, probe ? "This family has no attention." : "");
    const { attention } = probe;
    const [, layers, heads, size] = attention.shape;
    const chosen = shownHead(attention, page.settings.head);
    const paint = painter(page);
    panel.root.table = () => [["layer", "head", "query", "key", "weight"], ...range(layers).flatMap((layer) => range(heads).flatMap((head) =>
      [...attention.row(at, layer, head)].map((weight, cell) => [layer + 1, head + 1, Math.floor(cell / size), cell % size, weight / 255])))];
    this.build(layers, heads);
    if (!grid.isConnected) replace(panel.content, grid);
    const side = Math.floor(Math.min(width / heads, height / layers)) - 3;
    grid.style.gridTemplate = `repeat(${layers}, ${side}px) / repeat(${heads}, ${side}px)`;
    panel.aside.textContent = `layer ${chosen[0] + 1}, head ${chosen[1] + 1}`;
    [...grid.children].forEach((cell, index) => {
      const place = shownHead(attention, index);
      const weights = attention.row(at, ...place);
      paint(cell.firstChild, size, size, (query, key) => weights[query * size + key] / 255);
      cell.setAttribute("aria-pressed", String(place) === String(chosen));
    });
  }
}
