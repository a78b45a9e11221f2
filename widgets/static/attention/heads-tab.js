// Heads: every head as a thumbnail, one of them large, and the finder.

import { panel, toggle } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { withLink, withToken } from "./carried.js";
import { Finder } from "./finder.js";
import { Grid } from "./grid.js";
import { quoted } from "./parts.js";
import { Pictures } from "./pictures.js";
import { MAP_HEADER, mapRows, strongestLink } from "./side.js";

const BADGES = 3;

/** The link that the finder ranks the heads by, if the user chose one. */
function chosenLink(side, map) {
  const { habit, source, target } = side.page.settings;
  const [query, key] = [source, target].map((token) => token >= 0 && side.unitAt(token));
  const isShown = habit === "link" && map.queries.includes(query) && map.keys.includes(key);
  return isShown ? { query, key, weight: map.weight(query, key) } : null;
}

/** One true sentence about a map. */
function describe(side, place, map) {
  const name = side.nameOf(place);
  const link = chosenLink(side, map) ?? strongestLink(map);
  const typed = map.queries.filter(({ special }) => !special);
  const toTyped = (query) => side.units.reduce((sum, key) => sum + (key.special ? 0 : map.weight(query, key)), 0);
  const rest = 1 - typed.reduce((sum, query) => sum + toTyped(query), 0) / typed.length;
  const where = side.page.settings.hide_special ? "the hidden special tokens" : "special tokens (grey)";
  const later = typed.filter(({ at }) => at > 0);
  const toFirst = later.reduce((sum, query) => sum + map.weight(query, side.units[0]), 0) / later.length;
  const idle = rest >= 0.005 ? ` ${percent(rest)} of the words' weight goes to ${where}.`
    : side.causal && toFirst >= 0.005 ? ` ${percent(toFirst)} of the later words' weight goes to the first token.` : "";
  if (!link) return `${name}: add words to see it link them.${idle}`;
  const [from, to, weight] = [quoted(link.query.label), quoted(link.key.label), percent(link.weight)];
  if (place.column > side.heads) {
    return `${name} estimates that ${weight} of ${from} comes from ${to}.${idle}`;
  }
  return `${name}: ${from} gives ${weight} of its attention to ${to}.${idle}`;
}

export function headsTab(page, details) {
  let side, suggested, suggestedFor;
  const all = panel("grid-panel");
  const preview = (place, event) => {
    if (event && place) page.tip(event, side.nameOf(place));
    else page.tip();
    if (side.whole) show(place ?? side.place());
  };
  const grid = new Grid(page, all.content, { summaries: true, onPick: (place) => side.choose(place), onHover: preview });
  const finder = new Finder(page, details, { onHover: preview });
  const pictures = new Pictures(page, {
    onQuery: (unit) => page.set(withToken(page, unit === side.unitAt(page.settings.query) ? -1 : unit.start)),
    onCell: (query, key) => page.set(withLink(page, query.start, key.start)),
  });
  pictures.heatPanel.aside.after(toggle(page, "large", "Large"));
  const root = el("div", { class: "heads-tab" }, all.root, pictures.arcsPanel.root, pictures.heatPanel.root, finder.root);

  function show(place) {
    const found = side.map(place);
    pictures.draw(side, place, found, side.unitAt(page.settings.query));
    if (found.value) page.notice(`${describe(side, place, found.value)} Point at any word or head.`);
    return found.value;
  }

  function draw(sides) {
    [side] = sides;
    root.classList.toggle("large", page.settings.large);
    all.title.textContent = `All ${side.layers * side.heads} heads of ${side.model.label}`;
    all.aside.textContent = side.whole ? "a row is a layer" : `a row is a layer · ${side.maps.shape[2]} runs of tokens`;
    const selected = side.place();
    const map = show(selected);
    if (map && suggestedFor !== side) {
      [suggested, suggestedFor] = [strongestLink(map), side];
      if (suggested && page.settings.query < 0) pictures.arcs.reveal(suggested.query); // the notice names it
    }
    const best = map || suggestedFor === side ? finder.draw(side, selected, suggested).slice(0, BADGES) : [];
    for (const { layer, column, node, badge } of grid.layOut(side)) {
      const isHere = (place) => place.layer === layer && place.column === column;
      node.setAttribute("aria-pressed", isHere(selected));
      node.tabIndex = isHere(selected) ? 0 : -1;
      badge.textContent = best.findIndex(isHere) + 1 || "";
    }
    grid.paintMaps(side);
  }

  all.root.table = () => {
    if (!side.whole) throw new Error("This text is too long to list every head: save the panel “heatmap” of each.");
    return [MAP_HEADER, ...side.everyHead().flatMap((place) => mapRows(side, place, side.map(place).value))];
  };
  const table = () => [MAP_HEADER, ...mapRows(side, side.place(), side.map(side.place()).value)];
  return { root, draw, table, options: ["sentences", "words", "hide_special", "mask"] };
}
