// What each way feeds in, freezes and adds, and each family's input form for the task.

import { explain, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { brief, count, mean } from "../frame/numbers.js";
import { NAMES, score, WAITING, WAYS } from "./parts.js";

const MOST_BOXES = 5;
const READS = {
  first: "the first token's state", last: "the state at Extract", mean: "the mean of the states", concat: "[last; max; mean] of the states",
  tagging: "each word's state", questions: "each passage token's state",
};

function isRead({ tokens, reads }, place) {
  const [, part, isTagged = false] = tokens[place];
  return { first: place === 0, last: place === tokens.length - 1, concat: true, questions: part === 1, tagging: isTagged }[reads] ?? part >= 0;
}

const strip = (form) => el("div", { class: "tokens" }, form.tokens.map(([text, part], place) =>
  el("span", { class: `token part${part} ${isRead(form, place) ? "read" : ""}` }, text || "·")));

/** Many blocks become one box. */
function merged(layers) {
  if (layers.length <= MOST_BOXES) return layers;
  const middle = layers.slice(1, -2);
  const size = middle.reduce((sum, each) => sum + each.size, 0);
  return [layers[0], { ...middle[0], name: `${middle.length} more`, size }, ...layers.slice(-2)];
}

export function waysScreen(page) {
  const columns = WAYS.map((way) => panel(`stack ${way}`, NAMES[way]));
  const forms = panel("forms", "The input of each family for this task");
  forms.aside.textContent = "the head reads the underlined tokens";

  function drawWay(way, { content, aside }) {
    const found = page.data.ways[way];
    const { memory, curves } = page.data.race.contestants[way];
    const finals = curves.slice(0, page.data.race.done).map((curve) => curve.at(-1)[1]);
    aside.textContent = found ? `${count(found.new)} new` : "";
    aside.title = "The parameters that start from nothing";
    if (!found) return explain(content, "Starting…");
    const box = (state, name, size) => el("div", { class: `box ${state}` },
      el("span", {}, name), el("small", {}, { fresh: "new", learns: "learns", still: "frozen" }[state]), el("b", {}, brief(size)));
    const layers = merged(found.layers);
    const state = ({ learns }) => (way === "scratch" ? "fresh" : learns ? "learns" : "still");
    const from = found.mix ? "every layer, mixed" : "the top layer";
    replace(content, el("div", { class: "lab-fill" },
      el("p", { class: "cost" }, [[finals.length ? score(page.data, mean(finals)) : "–", page.data.race.metric], [brief(found.learning), "learn"], [memory ? count(Math.ceil(memory / 1e6)) : "–", "MB"]]
        .map(([figure, what]) => el("span", {}, el("b", {}, figure), ` ${what}`))),
      box("fresh", `head → ${found.outputs}`, found.head),
      found.mix > 0 && box("fresh", "layer mix and γ", found.mix),
      el("p", { class: "flow" }, `↑ ${READS[found.form.reads] ?? "the states"}, of ${from}`),
      layers.map((layer) => box(state(layer), layer.name, layer.size)),
      found.lora && box("fresh", "B·A inside these", found.lora.size),
      way !== "scratch" && found.newRows > 0 && box("fresh", "added tokens", found.newRows),
      strip(found.form)));
  }

  function draw() {
    const { data } = page;
    WAYS.forEach((way, index) => drawWay(way, columns[index]));
    const { frozen, lora, tuned } = data.ways;
    page.notice(frozen && lora && tuned ? `Frozen, ${count(frozen.learning)} parameters learn, and with LoRA ${count(lora.learning)}. Fine-tuned, ${count(tuned.learning)} do, but only ${count(tuned.new)} of them start from nothing.` : "");
    if (!data.forms) return explain(forms.content, WAITING);
    replace(forms.content, el("div", { class: "lab-fill" }, data.forms.map((form) => [
      el("b", {}, form.family), strip(form),
      el("small", {}, [READS[form.reads], form.rows > 1 && (data.task.kind === "choice" ? "a row for each choice" : "in both orders")].filter(Boolean).join(" · ")),
    ])));
  }

  const table = ({ ways }) => [["contestant", "new parameters", "parameters that learn"], ...Object.entries(ways).map(([way, each]) => [NAMES[way], each.new, each.learning])];
  return { controls: [], root: el("div", { class: "screen ways" }, columns.map((each) => each.root), forms.root), draw, table };
}
