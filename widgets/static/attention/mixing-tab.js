// Why heads: a convolution, one averaged head and many heads gather context for the same blank.

import { needsModel, panel, slider } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { count, percent, range, signed } from "../frame/numbers.js";
import { Arcs } from "./arcs.js";
import { chosenBlank, guessRows } from "./off-tab.js";
import { guessList, headMenus, quoted } from "./parts.js";
import { FULL } from "./side.js";

const WAYS = [
  ["window", "Convolution", "a linear map for each offset, whatever the words are"],
  ["averaged", "One averaged head", "follows the words, but blends all that it finds into one average"],
  ["intact", "Many heads", "each follows the words, with its own map"],
];

/** The arrows of one way, from `weight(head, key)`. */
function linksOf(way, query, keys, heads, weight, causal) {
  if (way === "averaged") {
    return keys.map((key) => ({ query, key, weight: weight(0, key) })).filter((link) => link.weight >= 0.005)
      .map((link) => ({ ...link, note: link.weight >= 0.04 && percent(link.weight, { finest: 0 }) }));
  }
  const typed = way === "window" ? keys : keys.filter(({ special, start }) => !special && !(causal && start === 0));
  const links = range(heads).map((head) => {
    const key = typed.reduce((a, b) => (weight(head, b) > weight(head, a) ? b : a), typed[0] ?? query);
    return { query, key, head, weight: weight(head, key) };
  }).filter((link) => link.weight > 0);
  const byKey = [...new Set(links.map(({ key }) => key))].map((key) => [key, links.filter((link) => link.key === key)]);
  return byKey.map(([key, sharing], index) => ({
    query, key, weight: Math.max(...sharing.map((link) => link.weight)), colour: colour(index % 7),
    note: way === "window" ? (key === query ? "0" : signed(key.start - query.start, 0)) : `×${sharing.length}`,
  }));
}

export function mixingTab(page, details) {
  let shown;
  const menus = headMenus({ heads: false });
  const pick = (unit) => page.set({ blank: unit.start });
  const rows = WAYS.map(([way, title, about]) => {
    const [picture, result] = [panel(`way ${way}`, title), panel("result")];
    picture.aside.textContent = about;
    return { way, picture, result, arcs: new Arcs(page, picture.content, { onPick: pick }) };
  });
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row chooser" }, menus.root,
      needsModel(page, slider(page, "window", "Window", { min: 1, max: 11 }), "model"),
      el("small", {}, "Click the word to predict. The arrows show one layer; the guesses use that way in every layer.")),
    el("div", { class: "mixing-tab" }, rows.map(({ picture, result }) => [picture.root, result.root])));

  function draw([side]) {
    const { layer } = menus.show(side);
    const found = details.get(["mixing", chosenBlank(page), page.settings.window]);
    if (!found.value) return found;
    shown = found.value;
    const { token, position, answer, intact } = shown;
    const units = side.tokens.map((label, start) => (
      { label: start === token ? "\u2003?\u2003" : label, start, special: side.special[start] }));
    const causal = side.offers("causal");
    for (const { way, picture, result, arcs } of rows) {
      const { looks, guesses, rank } = shown[way];
      const weight = (head, key) => looks.at(layer, head, key.start) / FULL;
      arcs.layOut(units, { usable: ({ start }) => page.live && page.data.blanks.includes(start) });
      const keys = units.slice(0, looks.shape[2]);
      arcs.paint(linksOf(way, units[position], keys, side.heads, weight, causal), units[token]);
      arcs.reveal(units[token]);
      if (way === "intact") {
        picture.aside.textContent = `×3: three heads look most at this word, ${causal ? "the first token" : "special tokens"} aside`;
      }
      result.title.textContent = "Guesses";
      result.aside.textContent = answer ? `${quoted(answer)}: rank ${count(rank)}` : "";
      replace(result.content, guessList(guesses.slice(0, 4), answer));
    }
    const outcome = answer
      ? `${quoted(answer)} gets ${percent(intact.probability, { finest: 3 })} with many heads, `
        + `${percent(shown.averaged.probability, { finest: 3 })} with one and ${percent(shown.window.probability, { finest: 3 })} with a window.`
      : `With many heads the guess is ${quoted(intact.guesses[0][0])}, `
        + `and with one ${quoted(shown.averaged.guesses[0][0])}.`;
    page.notice(`${outcome} The model was trained with many heads and is not retrained here.`);
  }

  const table = () => guessRows(WAYS.map(([way, title]) => [title, shown[way]]));
  return { root, draw, table, needs: ["internals", "lm"], options: [] };
}
