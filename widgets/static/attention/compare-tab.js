// Compare: two heads, two sentences or two models, side by side.

import { explanation, modelChoice, textBox } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { headMenus, quoted } from "./parts.js";
import { Pictures } from "./pictures.js";
import { MAP_HEADER, mapRows, strongestLink } from "./side.js";

function half(page, prefix) {
  let side;
  const menus = headMenus({ prefix, summaries: true });
  const pin = (unit) => page.set({ query: unit === side.unitAt(page.settings.query) ? -1 : unit.start });
  const pictures = new Pictures(page, { onQuery: pin, onCell: pin });
  pictures.arcsPanel.aside.replaceWith(menus.root);
  const panels = [pictures.arcsPanel.root, pictures.heatPanel.root];
  const lacking = explanation("This model has no attention to show: choose a Transformer.");
  const root = el("div", { class: "half" }, panels, lacking);

  function draw(shown) {
    side = shown;
    lacking.hidden = Boolean(side);
    for (const node of panels) node.hidden = !side;
    if (!side) return null;
    const place = menus.show(side);
    const found = side.map(place, `map ${prefix}`);
    pictures.draw(side, place, found, side.unitAt(page.settings.query));
    pictures.arcsPanel.title.textContent = `${side.model.label} · ${side.nameOf(place)}`;
    return found.value && { side, place, map: found.value };
  }
  return { root, draw };
}

export function compareTab(page) {
  let shown = [];
  const halves = [half(page, ""), half(page, "other_")];
  const sameHead = () => ({ other_layer: page.settings.layer, other_head: page.settings.head });
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row" },
      modelChoice(page, "compare", "Beside", { none: "same model" }),
      textBox(page, "other", "Other sentence", { placeholder: "The same sentence; or type another", also: sameHead })),
    el("div", { class: "halves" }, halves.map((each) => each.root)));

  function draw(sides) {
    shown = [halves[0].draw(sides[0]), halves[1].draw(sides.at(-1))];
    const strongest = shown.map((each, index) => {
      const link = each && strongestLink(each.map);
      return link && `${quoted(link.query.label)} → ${quoted(link.key.label)} `
        + `(${percent(link.weight)}) on the ${["left", "right"][index]}`;
    }).filter(Boolean);
    const caution = sides.at(-1)?.model.name === sides[0].model.name ? "" : " Head numbers match only between a model and its parent.";
    page.notice(strongest.length ? `Look for ${strongest.join(", and ")}.${caution}` : "Choose a head for each half.");
  }

  const table = () => [
    ["half", ...MAP_HEADER],
    ...shown.flatMap((each, index) => (
      each ? mapRows(each.side, each.place, each.map).map((row) => [["left", "right"][index], ...row]) : [])),
  ];
  return { root, draw, table, options: ["sentences", "words", "hide_special", "mask"] };
}
