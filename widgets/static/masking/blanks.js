// Click words to hide them: the guesses with both sides, with the left alone, and by layer.

import { modelChoice, segments, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { count, percent } from "../frame/numbers.js";
import { bar } from "../frame/ranked.js";
import { explanation, scrollPanel } from "./parts.js";

const READERS = { masked: "reads both sides", causal: "reads only the left" };
const LISTED = 5;
const BY_LAYER = 3;
const WORDS_AROUND = 5;
const NO_FULL_STOP = "The text ends at the blank, so a masked model expects a closing mark there. Add a full stop to get a word.";

/** A click hides a word. On a hidden word, it opens that blank, and a second click shows the word again. */
function click(page, data, opened, { position, typed }) {
  const others = data.blanks.filter((blank) => blank !== position);
  const isHidden = others.length < data.blanks.length;
  if (isHidden && (position !== opened || typed)) page.set({ blank: position });
  else if (!page.live) page.complain("Other blanks need the model: open the app to change them.");
  else page.set({ blanks: isHidden ? others : [...others, position], blank: position });
}

function drawStrip(page, strip, data, opened) {
  refill(strip, data.words.map((word) => {
    const isHidden = data.blanks.includes(word.position);
    const look = { class: word.position === opened && "opened" };
    return [word.gap, pick(word.position, isHidden, () => click(page, data, opened, word), look, word.text)];
  }));
  strip.classList.toggle("long", strip.textContent.length > 90);
  const top = strip.querySelector(".opened")?.offsetTop ?? strip.scrollTop;
  if (top < strip.scrollTop || top > strip.scrollTop + strip.clientHeight - page.em) strip.scrollTop = top - 2;
}

function context(data, name, word) {
  const at = data.words.indexOf(word);
  const run = (start, end) => data.words.slice(Math.max(0, start), end)
    .map(({ gap, text, position }) => gap + (name === "masked" && data.blanks.includes(position) ? "___" : text)).join("");
  const right = run(at + 1, at + 1 + WORDS_AROUND) + (data.words.length > at + 1 + WORDS_AROUND ? " …" : "");
  return el("p", { class: "context" }, at > WORDS_AROUND && "…", run(at - WORDS_AROUND, at), word.gap,
    el("b", { class: "chip" }, "?"), name === "masked" && right);
}

const layerOf = (page, blank) => Math.min(page.settings.layer, blank.layers.length - 1);

function drawSide(page, side, data, name, word) {
  const { label, explanation: why, blanks } = data[name];
  const blank = blanks?.find((each) => each.word === word?.position);
  side.title.textContent = `${label} ${why ? "" : READERS[name]}`;
  side.aside.textContent = "";
  if (!blank) return replace(side.inside, explanation(why ?? "Click a word above to hide it."));
  const { top, rank, loss } = blank.layers[layerOf(page, blank)];
  const first = word.known && blank.pieces.length > 1 && `first of ${blank.pieces.length} pieces`;
  const isTop = layerOf(page, blank) === blank.layers.length - 1;
  side.aside.textContent = [first, `layer ${layerOf(page, blank)}${isTop ? " (top)" : ""}`].filter(Boolean).join(" · ");
  const row = (token, p, place) => el("li", { class: word.known && place === rank && "answer" },
    el("small", {}, count(place)), el("span", {}, token), bar(p), el("span", {}, percent(p)));
  const rows = top.slice(0, LISTED + 1).map(([token, p], index) => row(token, p, index + 1));
  if (word.known && rank > LISTED + 1) rows[LISTED] = row(blank.pieces[0], Math.exp(-loss), rank);
  return replace(side.inside, context(data, name, word), el("ol", {}, rows));
}

function drawLayers(page, layers, data, word) {
  const { explanation: why, blanks, label } = data[page.settings.reader];
  const blank = blanks?.find((each) => each.word === word?.position);
  layers.title.textContent = `${label}, layer by layer: what its head would say at each`;
  layers.root.dataset.reader = page.settings.reader;
  if (!blank) return replace(layers.inside, explanation(why ?? "The guesses of every layer appear here."));
  const column = ({ top, rank }, layer) => {
    const isTop = layer === blank.layers.length - 1;
    const choose = () => page.set({ layer: isTop ? page.spec.opening.layer : layer });
    const guess = ([token, p], index) => el("span", {
      class: word.known && index + 1 === rank && "answer",
      style: `--p: ${Math.round(55 * Math.sqrt(p))}%`,
      title: `${token} ${percent(p)}`,
    }, token);
    return pick(layer, layer === layerOf(page, blank), choose, { "aria-label": `Layer ${layer}` },
      el("small", {}, layer), top.slice(0, BY_LAYER).map(guess), el("b", {}, word.known ? count(rank) : ""));
  };
  const places = ["layer", "1st", "2nd", "3rd", word.known ? "answer’s rank" : ""];
  return refill(layers.inside, el("div", {}, places.map((place) => el("small", {}, place))), blank.layers.map(column));
}

function advice(data, word) {
  if (!word) return "Click any word to hide it. You can also type [MASK] or ___ in the text.";
  const [both, left] = Object.keys(READERS).map((name) => data[name].blanks?.find((each) => each.word === word.position));
  if (!word.known || !both || !left) {
    return "Click a word to hide it, and again to bring it back. Click a layer to see its guesses.";
  }
  return `“${word.text}” gets ${percent(both.probability)} from ${data.masked.label}, which reads both sides, and `
    + `${percent(left.probability)} from ${data.causal.label}, which reads the left. Click words to hide or show them.`;
}

function table(data) {
  const rows = [["model", "hidden word", "word position", "layer", "place", "guess", "probability"]];
  for (const { label, blanks = [] } of [data.masked, data.causal]) {
    for (const { word, layers: guesses } of blanks) {
      const text = data.words.find(({ position }) => position === word)?.text;
      guesses.forEach(({ top }, layer) => {
        rows.push(...top.map((guess, at) => [label, text, word, layer, at + 1, ...guess]));
      });
    }
  }
  return rows;
}

export function blanksScreen(page) {
  const strip = el("p", { class: "strip" });
  const sides = Object.fromEntries(Object.keys(READERS).map((name) => [name, scrollPanel(`reader ${name}`)]));
  const layers = scrollPanel("layers", "Layer by layer");
  const root = el("div", { class: "screen blanks" }, strip, sides.masked.root, sides.causal.root, layers.root);
  layers.aside.append(segments(page, "reader", "Model shown by layer", [["masked", "Both sides"], ["causal", "Left only"]]));

  function draw(data) {
    const opened = data.blanks.includes(page.settings.blank) ? page.settings.blank : data.blanks[0];
    const word = data.words.find(({ position }) => position === opened);
    drawStrip(page, strip, data, opened);
    for (const name of Object.keys(READERS)) drawSide(page, sides[name], data, name, word);
    drawLayers(page, layers, data, word);
    if (data.endsInBlank && word === data.words.at(-1)) page.notice(NO_FULL_STOP, { urgent: true });
    else page.notice(advice(data, word));
  }

  const controls = [textBox(page, "sentence", "Text"), modelChoice(page, "compare", "Left to right")];
  return { controls, root, draw, table };
}
