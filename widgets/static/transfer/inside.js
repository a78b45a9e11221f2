// The learned layer mix, and the map of what the head reads before and after training.

import { explain, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";
import { ranked } from "../frame/ranked.js";
import { Maps } from "./maps.js";
import { shownWay, WAITING, wayChoice } from "./parts.js";

export function insideScreen(page) {
  const maps = new Maps(page, ["Before training", "After training"]);
  const mix = panel("mix frozen", "Frozen: the layer mix");
  const outcome = () => page.data.outcomes[shownWay(page, page.data.outcomes)];

  function draw() {
    const { data } = page;
    const learned = data.outcomes.frozen?.mix;
    mix.aside.textContent = learned ? `γ ${fixed(learned.gamma)}` : "";
    if (learned) {
      mix.root.table = () => [["layer", "share"], ...learned.shares.map((share, layer) => [layer, share])];
      replace(mix.content, el("div", { class: "lab-fill lab-ranking", style: `font-size: ${Math.min(1, 18 / learned.shares.length)}em` },
        learned.shares.map((share, layer) => ranked(layer ? `layer ${layer}` : "input", share / Math.max(...learned.shares), percent(share))).reverse(),
        el("small", {}, `Each began at ${percent(1 / learned.shares.length)}.`)));
    } else explain(mix.content, WAITING);
    const map = outcome()?.map;
    if (!map) {
      const why = !outcome() ? WAITING : ["choice", "questions"].includes(data.task.kind) ? "This task has no single vector for a text, so it has no map." : "There is too little to draw.";
      maps.explain(why);
      return page.notice(learned ? "The frozen model learned how much to take from each layer." : "");
    }
    const [texts, labels] = [data.items.texts, data.items.right].map((all) => map.items.map((item) => all[item]));
    maps.draw({ texts, labels, alike: map.alike, at: (moment, item) => map.points.row(moment, item) });
    page.notice(`Each point is the vector that the head reads for a held-out ${data.task.kind === "tagging" ? "word" : "text"}, flattened by PCA. Point at one to find it in both maps.`);
  }

  function table({ items }) {
    const map = outcome()?.map;
    return [["text", "label", "x before", "y before", "x after", "y after"],
      ...(map?.items ?? []).map((item, index) => [items.texts[item].join(""), items.right[item], ...map.points.row(0, index), ...map.points.row(1, index)])];
  }

  return { controls: [wayChoice(page, "outcomes"), maps.legend], root: el("div", { class: "screen inside" }, maps.panels.map((each) => each.root), mix.root), draw, table };
}
