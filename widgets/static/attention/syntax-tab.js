// Syntax: for each dependency relation of a treebank, the head that tracks it best.

import { boxIn, button, explanation, needsModel, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";
import { count, percent, signed } from "../frame/numbers.js";
import { dataPicker } from "../frame/picker.js";
import { bar } from "../frame/ranked.js";
import { Grid } from "./grid.js";

const FEWEST = 20; // rarer relations are listed last: their accuracies are mostly noise
const MEANINGS = {
  det: "determiner → noun", obj: "object → verb", dobj: "object → verb", nsubj: "subject → verb",
  case: "preposition → noun", amod: "adjective → noun", aux: "auxiliary → verb", advmod: "adverb → its word",
  "nmod:poss": "possessor → noun", "compound:prt": "particle → verb", cop: "“be” → predicate",
  cc: "“and” → conjunct", mark: "“that”, “to” → verb", compound: "noun → noun",
  obl: "oblique → verb", nmod: "noun modifier → noun", "aux:pass": "passive “be” → verb",
  punct: "punctuation", conj: "conjunct → first one",
};

const headName = ({ layer, head }) => `${layer + 1}-${head + 1}`;
const rank = (finding) => (finding.published ? 0 : finding.count >= FEWEST ? 1 : 2);

function line(page, finding, chosen) {
  const { relation, accuracy, offset, published, reverse } = finding;
  return button([
    el("span", {}, el("b", {}, relation), " ", el("small", {}, MEANINGS[relation])),
    el("small", {}, count(finding.count)),
    el("b", { title: reverse && "Reversed: the governor attends to its dependent" },
      headName(finding), reverse && " ←"),
    el("span", { class: "pair" }, bar(accuracy), bar(finding.offset_accuracy, "baseline")),
    el("b", {}, percent(accuracy)),
    el("small", {}, `${percent(finding.offset_accuracy)} (${signed(offset, 0)})`),
    el("small", {}, published && `${headName(published)}: ${percent(published.accuracy)}`),
  ], () => page.set({ relation }),
    { "aria-pressed": String(finding === chosen), "data-key": relation });
}

function advice(chosen) {
  const { published } = chosen;
  const paper = published
    ? ` Clark et al. found ${headName(published) === headName(chosen) ? "the same head" : headName(published)}.` : "";
  return `Head ${headName(chosen)} gets ${percent(chosen.accuracy)} of ${count(chosen.count)} `
    + `${chosen.relation} links right; `
    + `always answering the word at ${signed(chosen.offset, 0)} gets ${percent(chosen.offset_accuracy)}.${paper}`;
}

const table = (page) => [
  ["relation", "words", "layer", "head", "reversed", "accuracy", "offset", "offset_accuracy", "chosen_on", "reported_on"],
  ...(page.data.syntax?.findings ?? []).map((each) => [
    each.relation, each.count, each.layer + 1, each.head + 1, each.reverse ? "yes" : "no", each.accuracy,
    each.offset, each.offset_accuracy, page.data.syntax.chosen_on, page.data.syntax.reported_on,
  ]),
];

export function syntaxTab(page) {
  let side, chosen;
  const [list, map] = [panel("relations-panel", "The best head for each relation"), panel("grid-panel")];
  const lines = boxIn(list, "scroller relations");
  const open = (place) => {
    side.choose(place);
    page.set({ tab: "heads" });
  };
  const grid = new Grid(page, map.content, {
    onPick: open,
    onHover: (place, event) => page.tip(event, ...(
      place ? [`${side.nameOf(place)}: ${percent(chosen.accuracies.at(place.layer, place.column), { digits: 1 })}`] : [])),
  });
  const score = (treebank) => page.set({ treebank }, { again: true });
  const start = button("Score this model", () => score(page.settings.treebank || "ud-ewt"), { class: "lab-primary" });
  const picker = dataPicker(page, {
    name: "treebank", label: "Treebank", kind: "examples", onPick: score,
    shown: () => page.settings.treebank.split("::")[0].split(/[\\/]/).at(-1) || "ud-ewt",
    accepts: ({ name }) => name.startsWith("ud-"),
  });
  const protocol = el("small", { class: "protocol" });
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row chooser" }, picker, needsModel(page, start, "treebank"), protocol),
    el("div", { class: "syntax-tab" }, list.root, map.root));

  map.root.table = () => [["relation", "layer", "head", "accuracy"],
    ...side.everyHead().map(({ layer, column }) => [chosen.relation, layer + 1, column + 1, chosen.accuracies.at(layer, column)])];

  function draw(sides) {
    [side] = sides;
    const { syntax } = page.data;
    map.root.hidden = !syntax;
    start.hidden = Boolean(syntax) && !syntax.recorded;
    start.textContent = syntax ? "Measure it now" : "Score this model";
    if (!syntax) {
      protocol.textContent = "";
      replace(lines, explanation(`Press “Score this model” to test every head of ${side.model.label} on a treebank. `
        + `It reads a few hundred sentences.`));
      return page.notice("Does some head point from each determiner to its noun, or from each object to its verb?");
    }
    const findings = [...syntax.findings].sort((a, b) => rank(a) - rank(b));
    chosen = findings.find(({ relation }) => relation === page.settings.relation) ?? findings[0];
    const skipped = syntax.skipped ? ` ${syntax.skipped} that the model cannot read were skipped.` : "";
    protocol.textContent = protocol.title = (
      `Heads chosen on ${syntax.chosen_on}, and tested on ${syntax.reported_on}.${skipped} ${syntax.notices.join(" ")}`);
    const quotes = findings.some(({ published }) => published);
    const headings = ["relation", "words", "head", "", "right", "fixed offset", quotes ? "published" : ""];
    list.aside.textContent = "← the governor attends to the dependent";
    refill(lines, el("div", { class: "headings" }, headings.map((text) => el("small", {}, text))), findings.map((finding) => line(page, finding, chosen)));

    map.title.textContent = `Every head on ${chosen.relation}`;
    map.aside.textContent = "% right · click to see it";
    for (const { layer, column, node, badge } of grid.layOut(side)) {
      const accuracy = chosen.accuracies.at(layer, column);
      node.style.background = `color-mix(in srgb, var(--lab-accent) ${100 * accuracy ** 2}%, var(--lab-soft))`;
      node.setAttribute("aria-pressed", layer === chosen.layer && column === chosen.head);
      badge.textContent = accuracy >= 0.6 * chosen.accuracy && accuracy > 0 ? Math.round(100 * accuracy) : "";
    }
    page.notice(advice(chosen));
    page.credit([
      syntax.recorded && "This table: recorded by “python -m widgets.attention.treebank”",
      syntax.chosen_on.includes("ud-ewt") && "ud-ewt: Silveira et al. 2014",
      quotes && "published: quoted from Clark et al. 2019 (Penn Treebank)",
    ].filter(Boolean).join(" · "));
  }

  return { root, draw, table: () => table(page), options: [] };
}
