// Attention: one text, one selected head, and a tab for each way of looking at them.
//
// A tab is { root, draw(sides), table(), options, needs }. Its `draw` gives back { problem } if it
// has something to explain, and {} while it waits for a detail.

import { segments } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { bertvizTab } from "./bertviz-tab.js";
import { blockTab } from "./block-tab.js";
import { compareTab } from "./compare-tab.js";
import { Details } from "./details.js";
import { headsTab } from "./heads-tab.js";
import { inputs, options } from "./inputs.js";
import { mixingTab } from "./mixing-tab.js";
import { offTab } from "./off-tab.js";
import { quoted } from "./parts.js";
import { queryTab } from "./query-tab.js";
import { Side } from "./side.js";
import { syntaxTab } from "./syntax-tab.js";

const TABS = {
  heads: ["Heads", headsTab], compare: ["Compare", compareTab], query: ["Query", queryTab],
  block: ["Block", blockTab], off: ["Switch off", offTab], mixing: ["Why heads", mixingTab],
  syntax: ["Syntax", syntaxTab], bertviz: ["BertViz", bertvizTab],
};
const LACKING = {
  attention: "has no attention to show. Choose a Transformer, such as BERT or GPT-2.",
  internals: "shows its attention, but its blocks cannot be opened or changed. Choose BERT or GPT-2, with the lab's own blocks, for this tab.",
  lm: "has no head that predicts words, so there is no prediction to change. Choose BERT or GPT-2 for this tab.",
};

const UNKNOWN_LISTED = 5;

/** A token is labelled as it was typed, also where the model reads it as unknown. */
function unknownNote(side) {
  if (!side?.unknown) return "";
  const more = side.unknown.length > UNKNOWN_LISTED ? " and more" : "";
  const listed = side.unknown.slice(0, UNKNOWN_LISTED).map(quoted).join(", ");
  return `${side.model.label} reads ${listed}${more} as its unknown token.`;
}

function caveats({ data: { models: [model] }, settings }, tab, sides) {
  const altered = settings.mask !== "own" && tab.options.includes("mask") && model.offers.includes("internals");
  return [altered && `${model.label} was not trained with the causal mask ${settings.mask}.`, ...new Set(sides.map(unknownNote))]
    .filter(Boolean).join(" ");
}

export function create(page) {
  let sides, loaded, current, ready, drawnLook;
  const details = new Details(page, draw);
  const switches = options(page);
  const tabs = segments(page, "tab", "Screen", Object.entries(TABS).map(([name, [label]]) => [name, label]));
  tabs.addEventListener("click", () => {
    details.forgetProblems();
    queueMicrotask(draw);
  });
  const built = Object.fromEntries(Object.entries(TABS).map(([name, [, build]]) => [name, build(page, details)]));
  const message = el("p", { class: "lab-explanation message" });
  const stage = el("div", { class: "stage" }, Object.values(built).map(({ root }) => root), message, details.root);
  page.controls.append(
    el("div", { class: "lab-row tabs" }, tabs, el("div", { class: "lab-row" }, Object.values(switches))),
    ...inputs(page));
  page.body.append(stage);

  function open(name) {
    if (current !== built[name]) details.cancel();
    current = built[name];
    for (const tab of Object.values(built)) tab.root.hidden = tab !== current;
  }

  function draw() {
    if (!page.data) return;
    if (loaded !== page.data.id) {
      loaded = page.data.id;
      sides = page.data.sides.map((side, index) => side && new Side(page, details, index));
    }
    open(page.settings.tab);
    const [model] = page.data.models;
    const missing = ["attention", ...(current.needs ?? [])].find((what) => !model.offers.includes(what));
    for (const [name, node] of Object.entries(switches)) {
      node.hidden = Boolean(missing) || !current.options.includes(name) || (name === "sentences" && !sides[0].isPair);
    }
    page.credit(caveats(page, current, sides.slice(0, current === built.compare ? 2 : 1)));
    current.root.hidden = Boolean(missing);
    const waiting = missing ? { problem: `${model.label} ${LACKING[missing]}` } : current.draw(sides);
    ready = !waiting;
    message.hidden = !waiting?.problem;
    message.textContent = waiting?.problem ?? "";
    stage.dataset.showing = ready ? "picture" : waiting.problem ? "problem" : current.drawn ? "stale" : "nothing";
    current.drawn ||= ready;
    if (["problem", "nothing"].includes(stage.dataset.showing)) page.notice("");
  }

  /** A change that has only been sent to Python changes nothing here yet. */
  function drawIfChanged() {
    const { spec, settings, data, root, body } = page;
    const local = spec.local.map((name) => settings[name]);
    const look = JSON.stringify([data.id, local, root.dataset.theme, body.clientWidth, body.clientHeight]);
    if (!page.working || look !== drawnLook) draw();
    drawnLook = look;
  }

  function table() {
    if (!ready) throw new Error("This tab has no numbers yet: wait for its picture, or choose another tab.");
    return current.table();
  }

  const cancel = () => details.cancel();
  return { draw: drawIfChanged, table, close: cancel, reset: cancel };
}
