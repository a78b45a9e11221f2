// The learned layer mix, and the map of what the head reads before and after training.

import { explain, panel } from "../frame/controls.js";
import { colour, el, replace, svg } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";
import { ranked } from "../frame/ranked.js";
import { marked, said, shownWay, WAITING, wayChoice } from "./parts.js";

const COLOURS = 7;

/** Each item's colour, and the legend's entries. */
function colouring({ task, items }, shown) {
  const labels = shown.map((item) => items.right[item]);
  if (task.kind === "regression") {
    const [low, high] = [Math.min(...labels), Math.max(...labels)];
    const blend = (value) => `color-mix(in srgb, var(--lab-c1) ${(100 * (value - low)) / (high - low || 1)}%, var(--lab-c0))`;
    return [labels.map(blend), [low, high].map((value) => [said(value), blend(value)])];
  }
  const uses = (label) => labels.filter((each) => each === label).length;
  const all = [...new Set(labels)].sort((a, b) => uses(b) - uses(a));
  const named = all.slice(0, COLOURS).sort();
  return [labels.map((label) => colour(named.indexOf(label))),
    [...named.map((label, index) => [label, colour(index)]), ...(all.length > COLOURS ? [["others", colour(-1)]] : [])]];
}

export function insideScreen(page) {
  const maps = [panel("map", "Before training"), panel("map", "After training")];
  const mix = panel("mix frozen", "Frozen: the layer mix");
  const legend = el("div", { class: "lab-row legend" });
  const outcome = () => page.data.outcomes[shownWay(page, page.data.outcomes)];

  function drawMap({ content, aside }, map, moment, fills) {
    const { em, data } = page;
    const [width, height] = [content.clientWidth, content.clientHeight];
    const along = (axis) => map.items.map((_, index) => map.points.at(moment, index, axis));
    const [xs, ys] = [along(0), along(1)];
    const [span, middle] = [(values) => Math.max(...values) - Math.min(...values) || 1, (values) => (Math.max(...values) + Math.min(...values)) / 2];
    const scale = Math.min((width - em) / span(xs), (height - em) / span(ys));
    const point = (index, event) => {
      for (const each of maps) each.content.querySelectorAll("circle").forEach((dot, place) => dot.classList.toggle("pointed", place === index));
      const item = map.items[index];
      page.tip(event, ...(event ? [el("p", {}, marked(data.items.texts[item])), el("small", {}, said(data.items.right[item]))] : []));
    };
    aside.textContent = map.alike ? `${percent(map.alike[moment])} beside their own kind` : "";
    aside.title = "The share whose nearest neighbour, in the full space, has the same label";
    replace(content, svg("svg", { class: "lab-fill", role: "img", "aria-label": `The held-out rows ${moment ? "after" : "before"} training` },
      map.items.map((_, index) => svg("circle", {
        cx: width / 2 + (xs[index] - middle(xs)) * scale, cy: height / 2 - (ys[index] - middle(ys)) * scale, r: 0.3 * em, style: `fill: ${fills[index]}`,
        onpointermove: (event) => point(index, event), onpointerleave: () => point(-1),
      }))));
  }

  function draw() {
    const { data } = page;
    const learned = data.outcomes.frozen?.mix;
    mix.aside.textContent = learned ? `γ ${fixed(learned.gamma)}` : "";
    if (learned) {
      replace(mix.content, el("div", { class: "lab-fill lab-ranking", style: `font-size: ${Math.min(1, 18 / learned.shares.length)}em` },
        learned.shares.map((share, layer) => ranked(layer ? `layer ${layer}` : "input", share / Math.max(...learned.shares), percent(share))).reverse(),
        el("small", {}, `Each began at ${percent(1 / learned.shares.length)}.`)));
    } else explain(mix.content, WAITING);
    const map = outcome()?.map;
    if (!map) {
      const why = !outcome() ? WAITING : ["choice", "questions"].includes(data.task.kind) ? "This task has no single vector for a text, so it has no map." : "There is too little to draw.";
      for (const each of maps) {
        each.aside.textContent = "";
        explain(each.content, why);
      }
      replace(legend);
      return page.notice(learned ? "The frozen model learned how much to take from each layer." : "");
    }
    const [fills, entries] = colouring(data, map.items);
    replace(legend, entries.map(([name, fill]) => el("span", { class: "swatch", style: `--own: ${fill}` }, name)));
    maps.forEach((each, moment) => drawMap(each, map, moment, fills));
    page.notice(`Each point is the vector that the head reads for a held-out ${data.task.kind === "tagging" ? "word" : "text"}, flattened by PCA. Point at one to find it in both maps.`);
  }

  function table({ items }) {
    const map = outcome()?.map;
    return [["text", "label", "x before", "y before", "x after", "y after"],
      ...(map?.items ?? []).map((item, index) => [items.texts[item].join(""), items.right[item], ...map.points.row(0, index), ...map.points.row(1, index)])];
  }

  return { controls: [wayChoice(page, "outcomes"), legend], root: el("div", { class: "screen inside" }, maps.map((each) => each.root), mix.root), draw, table };
}
