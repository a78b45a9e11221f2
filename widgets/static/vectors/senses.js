// One vector: the same numbers in every sentence, among the words of all its senses.

import { boxIn, choice, panel, textBox } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { fixed } from "../frame/numbers.js";
import { drawCompass } from "./compass.js";
import { RARE, drawingIn, listed, rareTag, stripes } from "./parts.js";

const PARTING = 1; // the room between two senses on the compass, in words

function spokesOf(senses) {
  const present = senses.filter(({ markers }) => markers.length);
  const places = present.reduce((sum, { markers }) => sum + markers.length + PARTING, -PARTING);
  let place = 0.5;
  return present.flatMap((sense) => {
    const spokes = sense.markers.map((each) => ({
      ...each,
      turn: place++ / places,
      colour: colour(senses.indexOf(sense)),
    }));
    place += PARTING;
    return spokes;
  });
}

function onwards(page, word) {
  const home = document.body.dataset.labHome;
  const settings = new URLSearchParams({ polysemy: JSON.stringify({ version: 1, word }) });
  const address = `${home}polysemy${location.search}${word === "play" ? "" : `#${settings}`}`;
  return [
    el("span", {}, "The way out: a vector for each ", el("i", {}, "use"), " of a word."),
    !page.tour && (home
      ? el("a", { class: "lab-primary", href: address }, "On to Polysemy →")
      : el("code", {}, `widgets.Polysemy(word="${word}")`)),
  ];
}

function advice({ word, senses, leanings, identical, sentences }) {
  if (word.rare) return [`“${word.word}” is rare. ${RARE}`, { urgent: true }];
  const found = senses.filter((_, index) => leanings.includes(index)).map(({ name }) => name);
  const same = identical
    ? `“${word.word}” has the same vector in all ${sentences.length} sentences`
    : `Only its spelling can change the vector of “${word.word}”`;
  if (found.length > 1)
    return [`${same}, so its one list of neighbours mixes ${found.length} senses: ${listed(found)}.`];
  return [
    `${same}, so every sense gets the same neighbours${found.length ? `, and these lean to only one: ${found[0]}` : ""}.`,
  ];
}

function table({ word, senses, near: neighbours, leanings, sentences, cosines }) {
  return [
    ["word", "kind", "text", "sense", "cosine"],
    ...sentences.map((parts, index) => [
      word.word,
      "sentence",
      parts.join(""),
      senses[index]?.name ?? "",
      cosines.at(index),
    ]),
    ...neighbours.map((each, index) => [
      word.word,
      "neighbour",
      each.word,
      senses[leanings[index]]?.name ?? "",
      each.cosine,
    ]),
    ...senses.flatMap(({ name, markers }) =>
      markers.map((each) => [word.word, "word of a sense", each.word, name, each.cosine]),
    ),
  ];
}

const own = (index) => `--own: ${colour(index)}`;

function useRow(page, { senses, units, cosines }, [before, used, after], index) {
  return el("div", { style: own(senses[index] ? index : -1) },
    el("p", {}, before, el("mark", { title: senses[index]?.name ?? "typed by you" }, used), after),
    stripes(page, units.row(index)),
    el("span", { class: "cosine" }, fixed(cosines.at(index))));
}

function neighbourChip(each, senses, leaning) {
  return el("span", { class: "chip", style: own(leaning), title: senses[leaning]?.name ?? "near to no sense" },
    el("span", { class: "word" }, each.word), rareTag(each), el("small", {}, fixed(each.cosine)));
}

export function sensesScreen(page) {
  const panels = {
    uses: panel("uses-panel", "Whatever the sentence"),
    near: panel("near-panel", "One list of neighbours"),
    compass: panel("compass-panel", "Between its senses' words"),
  };
  const compass = drawingIn(panels.compass, "Words of each sense, at their true distances", "compass");
  const [uses, near] = [boxIn(panels.uses, "uses"), boxIn(panels.near, "near", { tabindex: 0 })];
  const [legend, next] = [el("div", { class: "legend" }), el("div", { class: "lab-row onwards" })];
  panels.compass.root.append(legend);
  panels.uses.aside.textContent = "its vector · cosine with the first";
  panels.near.aside.textContent = "coloured by the sense that each is nearest";
  panels.compass.aside.textContent = "rings: true cosines";

  function draw(data) {
    const { word, senses, sentences, leanings, usual } = data;
    replace(uses, sentences.map((parts, index) => useRow(page, data, parts, index)));
    replace(near, data.near.map((each, index) => neighbourChip(each, senses, leanings[index])));
    replace(legend, senses.map(({ name }, index) => el("span", { style: own(index) }, el("i"), name)));
    replace(next, onwards(page, word.word));
    drawCompass(compass, page.em, { centre: word, spokes: spokesOf(senses), usual });
    page.notice(...advice(data));
    page.credit("The senses' words come from the gallery's sentences, which are model-written and model-labelled.");
  }

  return {
    inputs: el(
      "div",
      { class: "lab-row inputs" },
      choice(
        page,
        "ambiguous",
        "Word",
        page.spec.extras.gallery.map((word) => [word, word]),
        { also: () => ({ sentence: "" }) },
      ),
      textBox(page, "sentence", "Your sentence", {
        placeholder: "Try to make its vector change: type a sentence with this word, then Enter",
      }),
    ),
    root: el(
      "div",
      { class: "screen senses" },
      Object.values(panels).map(({ root }) => root),
      next,
    ),
    draw,
    table,
  };
}
