// WordPiece and BPE learning their vocabularies from one corpus, merge by merge.

import { stepAxis } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { button, panel, slider, textBox } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { dots, line } from "../frame/marks.js";
import { count, fixed } from "../frame/numbers.js";
import { explanation, plural, scrollPanel } from "./parts.js";
import { corpusCredit, corpusPicker } from "./recipe.js";

const METHODS = {
  wordpiece: { name: "WordPiece", rule: "joins the pair that most raises the likelihood", look: "masked", colour: "accent" },
  bpe: { name: "BPE", rule: "joins the commonest pair", look: "causal", colour: "c5" },
};
const RECENT = 8;

function drawCurve(page, host, { methods, corpusWords }, done) {
  const curves = methods.map(({ tokens }) => [...tokens.values].map((total, merge) => [merge, total / corpusWords]));
  chart(page, host, {
    label: "Tokens per word, by the number of merges", explore: true, legend: page.figure && "above",
    across: stepAxis(Math.max(1, ...curves.map((points) => points.length - 1)), "merges"),
    up: { low: 0, high: 1.05 * Math.max(...curves.map(([[, first]]) => first)) },
    marks: curves.map((points, index) => {
      const { name, colour } = METHODS[methods[index].method];
      return [
        line(points, { name, colour, width: 2.5, tip: (merge) => `${name}: ${fixed(points[merge][1])}` }),
        dots([points[Math.min(done, points.length - 1)]], { colour, radius: 0.33 }),
      ];
    }),
  });
}

const piecesAt = (history, done) => history.findLast(([from]) => from <= done)[1];

function drawSide(wanted, { cut, merges: list }, { method, merges, histories, alphabet }) {
  const done = Math.min(wanted, merges.length);
  const newest = merges[done - 1]?.[2];
  const chip = (piece) => el("span", { class: piece === newest ? "chip new" : "chip" }, piece);
  replace(cut.inside, histories.map((history) => el("span", { class: "word" }, piecesAt(history, done).map(chip))));
  const size = alphabet + new Set(merges.slice(0, done).map(([, , piece]) => piece)).size;
  list.aside.textContent = `vocabulary: ${count(size)}`;
  const row = ([left, right, piece, seen, gain], back) => el("tr", {},
    el("td", {}, el("small", {}, done - back)), el("td", {}, `${left} + ${right}`), el("td", {}, chip(piece)),
    el("td", {}, count(method === "bpe" ? seen : Math.round(gain))));
  const heads = ["", "pair", "new piece", method === "bpe" ? "times seen" : "gain, nats"];
  const recent = merges.slice(Math.max(0, done - RECENT), done).reverse();
  replace(list.inside, done
    ? el("table", {}, el("tr", {}, heads.map((head) => el("th", {}, head))), recent.map(row))
    : explanation(`None yet: the vocabulary is the corpus's ${count(alphabet)} single characters.`));
}

export function vocabularyScreen(page) {
  const sides = Object.values(METHODS).map(({ name, rule, look }) => {
    const side = { cut: scrollPanel(`cut ${look}`, name), merges: scrollPanel(`merges ${look}`, "Latest merges") };
    side.cut.aside.textContent = rule;
    return side;
  });
  const curve = panel("curve", "Tokens per word");
  const most = () => Math.max(0, ...(page.data?.methods ?? []).map(({ merges }) => merges.length));
  const now = () => Math.min(page.settings.merges, most());
  const move = (by) => page.set({ merges: clamp(now() + by, 0, most()) });
  const playing = button("▶ Play", () => (timer ? stop() : play()), { class: "lab-primary play" });
  const step = (label, by, name) => button(label, () => { stop(); move(by); }, { "aria-label": name });
  const scrub = el("div", { class: "lab-row scrub" },
    playing, step("−1", -1, "One merge fewer"), step("+1", 1, "One merge more"),
    slider(page, "merges", "Merges", { max: most, format: count }));
  const root = el("div", { class: "screen vocabulary" },
    sides.map(({ cut }) => cut.root), sides.map(({ merges }) => merges.root), curve.root, scrub);
  let timer = null;
  curve.aside.textContent = "in the corpus";

  function play() {
    if (now() >= most() || now() === page.spec.opening.merges) page.set({ merges: 0 });
    playing.textContent = "❚❚ Pause";
    const tick = () => {
      if (now() >= most()) return stop();
      move(1 + Math.floor(now() / 100));
      timer = setTimeout(tick, Math.max(70, 700 - 30 * now())); // the first merges are slow enough to read
    };
    timer = setTimeout(tick, 700);
  }

  function stop() {
    clearTimeout(timer);
    timer = null;
    playing.textContent = "▶ Play";
  }

  function draw(data) {
    data.methods.forEach((method, index) => drawSide(now(), sides[index], method));
    drawCurve(page, curve.content, data, now());
    curve.root.table = () => [["method", "merges", "tokens per word"],
      ...data.methods.flatMap(({ method, tokens }) => [...tokens.values].map((total, merges) => [method, merges, total / data.corpusWords]))];
    const tokens = (done) => data.methods
      .map(({ histories }) => histories.reduce((sum, history) => sum + piecesAt(history, done).length, 0));
    const [wordPiece, bpe] = tokens(now());
    page.notice(`Both start from single characters. After ${plural(now(), "merge")}, your text is `
      + `${plural(wordPiece, "token")} in WordPiece and ${bpe} in BPE. Press Play to watch words form.`);
    const words = `${data.isWhole ? "" : "the first "}${count(data.corpusWords)} words of ${data.corpus}`;
    page.credit([`Learned from ${words}, in lower case`, corpusCredit(page)].filter(Boolean).join(" · "));
  }

  const table = ({ methods }) => [
    ["method", "merge", "left", "right", "piece", "times seen", "gain in log-likelihood", "corpus tokens"],
    ...methods.flatMap(({ method, merges, tokens }) => merges
      .map((merge, index) => [method, index + 1, ...merge, tokens.at(index + 1)])),
  ];

  return { controls: [textBox(page, "sample", "Text"), corpusPicker(page)], root, draw, table, stop };
}
