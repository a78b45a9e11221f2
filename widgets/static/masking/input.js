// From text to input: two tokenizers' pieces, and the embeddings that are summed.

import { modelChoice, panel, textBox } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { count, fixed } from "../frame/numbers.js";
import { painter } from "../frame/paint.js";
import { explanation, plural, scrollPanel } from "./parts.js";

const STEPS = {
  token: ["", "token"], segment: ["+", "segment"], position: ["+", "position"], sum: ["=", "sum"],
  input: ["→", "input layer"],
};
const NUMBERS_WRITTEN = 3;

function drawCuts(cuts, { cuts: both, words }) {
  const used = [...Array(2 * words.length + 1).keys()]
    .filter((column) => column % 2 || both.some((cut) => cut.columns?.[column].length));
  const piece = (cut, at) => el("span", { class: cut.special[at] ? "chip special" : "chip" },
    cut.tokens[at], el("small", {}, cut.ids[at]));
  const row = (cut, index) => el("tr", { class: index ? "causal" : "masked" },
    el("th", {}, el("b", {}, cut.method ?? ""), el("br"),
      el("small", {}, cut.label, cut.size ? ` · ${count(cut.size)}` : "")),
    cut.explanation
      ? el("td", { colspan: used.length }, explanation(cut.explanation))
      : used.map((column) => el("td", {}, cut.columns[column].map((at) => piece(cut, at)))));
  const typed = used.map((column) => el("td", {}, column % 2 ? words[(column - 1) / 2] : ""));
  const marks = [["##", "goes on with a word"], ["Ġ", "is a space"]]
    .filter(([mark]) => both.some((cut) => cut.tokens?.some((token) => token.startsWith(mark))));
  cuts.root.table = () => [["model", "token", "id"], ...both.flatMap(({ label, tokens = [], ids }) => tokens.map((token, at) => [label, token, ids[at]]))];
  cuts.aside.textContent = [...marks.map((mark) => mark.join(" ")), "the small numbers are token ids"].join(" · ");
  replace(cuts.content, el("table", {}, el("tr", { class: "typed" }, el("th"), typed), both.map(row)));
}

/** One canvas for each step: a stripe for each number, with a gap between tokens. */
function stripes(page, values, scale) {
  const [tokens, shown] = values.shape;
  const valueAt = (x) => values.row(Math.floor(x / (shown + 2)))[(x % (shown + 2)) - 1] ?? 0;
  return painter(page)(el("canvas"), tokens * (shown + 2), 1, (_, x) => valueAt(x) / scale);
}

function drawSums(page, sums, data) {
  const spread = ({ values: { values } }) => 2 * Math.sqrt(values.reduce((s, v) => s + v * v, 0) / values.length);
  const summed = data.steps.find(({ name }) => name === "sum") ?? data.steps[0];
  const captions = { token: data.ids, segment: data.segments.map((each) => "AB"[each]), position: [...data.ids.keys()] };
  const step = (each) => [
    el("div", { class: "name" }, el("b", {}, STEPS[each.name][0]), STEPS[each.name][1]),
    el("div", { class: `cells ${each.name}` },
      captions[each.name] && el("div", {}, captions[each.name].map((caption) => el("small", {}, caption))),
      stripes(page, each.values, spread(each.name === "input" ? each : summed) || 1))];
  const heads = data.labels.map((label, at) => pick(at, false, () => page.set({ token: at }),
    { class: data.added[at] && "special", title: label }, label));
  const layout = `--tokens: ${data.ids.length}; --steps: ${data.steps.length}`;
  refill(sums.inside, el("div", { class: "grid", style: layout },
    el("div", { class: "name" }), el("div", { class: "heads" }, heads), data.steps.map(step)));
  sums.aside.textContent = `the first ${summed.values.shape[1]} of ${count(data.width)} numbers · `
    + "violet above 0, orange below";
}

function advice({ cuts: [own, other], steps, words }) {
  const names = steps.map(({ name }) => name);
  const cut = `${plural(words.length, "word")} and marks become ${own.tokens.length} tokens for ${own.label}`
    + `${other.tokens ? ` and ${other.tokens.length} for ${other.label}` : ""}.`;
  if (names.includes("sum")) {
    const normalised = names.includes("input") ? ", then normalises" : "";
    return `${cut} ${own.label} adds up ${names.indexOf("sum")} vectors for each${normalised}. Click a token.`;
  }
  if (names.length > 1) return `${cut} This model does not show the steps between table and input.`;
  return `${cut} Nothing is added to the table's vectors.`;
}

export function inputScreen(page) {
  const cuts = panel("cuts", "Two ways to cut the same text");
  const sums = scrollPanel("sums", "What the first block receives");
  const numbers = panel("numbers");
  const root = el("div", { class: "screen input" }, cuts.root, sums.root, numbers.root);
  let painted;

  function drawNumbers(data) {
    const token = Math.min(page.settings.token, data.ids.length - 1);
    sums.inside.querySelectorAll(".heads button").forEach((head, at) => head.setAttribute("aria-pressed", at === token));
    numbers.title.textContent = data.labels[token];
    numbers.aside.textContent = `its first ${NUMBERS_WRITTEN} numbers`;
    replace(numbers.content, el("div", { class: "lab-fill" }, data.steps.map(({ name, values }) => el("div",
      { class: name }, el("b", {}, STEPS[name][0]),
      [...values.row(token).slice(0, NUMBERS_WRITTEN)].map((value) => el("span", {}, fixed(value, 3)))))));
  }

  function draw(data) {
    if (painted?.data !== data || painted.theme !== page.root.dataset.theme) {
      painted = { data, theme: page.root.dataset.theme };
      drawCuts(cuts, data);
      drawSums(page, sums, data);
    }
    drawNumbers(data);
    page.notice(advice(data));
  }

  const table = ({ labels, ids, steps }) => [
    ["position", "token", "id", "vector", ...[...steps[0].values.row(0).keys()].map((index) => `number ${index}`)],
    ...labels.flatMap((label, at) => steps.map(({ name, values }) => [at, label, ids[at], name, ...values.row(at)])),
  ];

  const controls = [
    textBox(page, "first", "Sentence A"), textBox(page, "second", "Sentence B", { placeholder: "optional" }),
    modelChoice(page, "compare", "Beside"),
  ];
  return { controls, root, draw, table };
}
