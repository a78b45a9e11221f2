// The Generate screen: the text as it is written, and the choice that was made at each step.

import { boxIn, button, needsModel, panel, segments, shownWhen, slider, textBox } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { count, fixed } from "../frame/numbers.js";
import { DOT, shown, surprise, toBits } from "./format.js";
import { drawLattice } from "./lattice.js";
import { arrowKeys, candidateRows, drawBars, ending, presetMenu, restOf, reveal, surpriseKey } from "./parts.js";

const METHODS = [["greedy", "Greedy"], ["beam", "Beam"], ["sample", "Sample"]];
const ENDINGS = { "end of text": "the model ended the text", context: "the model's context is full" };
const REPEATED_RUN = 5; // tokens

function repeats(steps) {
  const runs = steps.slice(REPEATED_RUN - 1).map((_, start) => (
    steps.slice(start, start + REPEATED_RUN).map(({ id }) => id).join()));
  return new Set(runs).size < runs.length;
}

function advice({ method, beams: [{ steps }] }) {
  const others = steps.filter(({ id, top }) => id !== top[0][0]).length;
  const tally = `${others} of these ${steps.length} tokens ${others === 1 ? "was" : "were"} not the model's first choice`;
  if (method === "sample") return [`Sampling rolls a die at every step: ${tally}. Click a token to see its odds.`];
  if (method === "beam") return [`A beam search keeps the likeliest texts alive and takes the best at the end: ${tally}.`];
  return [`Greedy decoding always takes the likeliest token${repeats(steps) ? ", and here it repeats itself" : ""}. `
    + "Click a token to see what it passed over."];
}

function decodingControls(page) {
  const only = (wanted, control) => shownWhen(page, ({ method }) => method === wanted, control);
  return el("div", { class: "lab-row decoding" },
    segments(page, "method", "Decoding", METHODS),
    only("sample", slider(page, "temperature", "Temperature", { min: 0.05, max: 2, step: 0.05, format: fixed })),
    only("sample", slider(page, "top_k", "Top-k", { max: 100, format: (k) => k || "all" })),
    only("sample", slider(page, "top_p", "Top-p", { min: 0.05, max: 1, step: 0.05, format: fixed })),
    only("beam", slider(page, "beams", "Beams", { min: 1, max: 6 })),
    slider(page, "tokens", "Tokens", { min: 1, max: 200 }));
}

const table = ({ beams }) => [
  ["beam", "step", "token", "probability", "surprisal in bits", "chance when sampling", "first choice"],
  ...beams.flatMap(({ steps }, beam) => steps.map(({ text: piece, logp, chance, top }, step) => (
    [beam + 1, step + 1, piece, Math.exp(logp), toBits(logp), chance, shown(top[0][1])]))),
];

function drawText(page, text, data, steps, hover) {
  const token = ({ text: piece, logp }, step) => {
    const [, space, word] = piece.match(/^( ?)(.*)$/s);
    return [space, el("span",
      {
        class: "token", style: surprise(toBits(logp)),
        onclick: () => page.set({ step }), onpointerenter: () => hover(step),
      },
      word.replaceAll("\n", "↵")), word.includes("\n") && "\n"];
  };
  text.classList.toggle("long", data.prompt.length + data.text.length > 260);
  replace(text, el("span", { class: "prompt" }, data.prompt), steps.map(token));
}

function drawNext({ root, title }, bars, data, steps, at) {
  const step = steps[at];
  const before = data.prompt + steps.slice(0, at).map((each) => each.text).join("");
  title.textContent = before.trim() ? `What follows “${ending(before, 26)}”?` : "What starts a text?";
  const rows = candidateRows(step.top, { ...step, probability: Math.exp(step.logp) }, step.chances);
  root.table = () => [["token", "probability", "chance when sampling"], ...rows.map(({ text, probability, chance }) => [text, probability, chance])];
  const rest = step.kept
    ? `Grey: the model. Blue: after temperature and cuts, which leave ${count(step.kept)} `
      + `of ${count(data.vocabulary)} tokens`
    : restOf(rows, data.vocabulary);
  drawBars(bars, rows, { rest });
}

function showState(page, story, data, beam) {
  const { steps, total } = data.beams[beam];
  const end = data.ending ? ENDINGS[data.ending] : page.working ? "writing…" : "stopped";
  const which = data.beams.length > 1 && `beam ${beam + 1} of ${data.beams.length}`;
  story.title.textContent = `${page.data.models[0].label} writes`;
  story.aside.textContent = [which, `${steps.length} tokens`, `${fixed(toBits(total), 1)} bits`, end]
    .filter(Boolean).join(" · ");
}

function promptRow(page) {
  const prompt = textBox(page, "prompt", "Prompt", { rows: 1, placeholder: "Type the start of a text, then press Enter" });
  const again = button("", () => page.set({ seed: page.settings.seed + 1 }), { class: "lab-primary again" });
  page.watch(() => { again.textContent = page.settings.method === "sample" ? "Draw again" : "Generate"; });
  return el("div", { class: "lab-row" }, prompt, needsModel(page, again, "seed"));
}

export function generateScreen(page) {
  let data, built;
  let hovered = null;
  const [story, next, paths] = [panel("story"), panel("next"), panel("paths")];
  const text = el("p", { class: "lab-fill written" });
  const bars = boxIn(next, "bars");
  const lattice = boxIn(paths, "lattice", { tabindex: 0 });
  story.content.append(text);
  arrowKeys(text, "Written tokens", (across, down) => {
    const { beam, step } = pinned();
    page.set({ step: Math.max(0, step + across), beam: clamp(beam + down, 0, data.beams.length - 1) });
  });
  text.addEventListener("pointerleave", () => hover(null));

  const isWriting = () => !data.ending && page.working;

  function pinned() {
    const beam = Math.min(page.settings.beam, data.beams.length - 1);
    const last = data.beams[beam].steps.length - 1;
    return { beam, step: isWriting() ? last : Math.min(page.settings.step, last) };
  }

  function hover(step) {
    hovered = step;
    if (data) paint();
  }

  function paint() {
    const { beam, step: chosen } = pinned();
    const { steps } = data.beams[beam];
    const at = Math.min(hovered ?? chosen, steps.length - 1);
    const tokens = text.querySelectorAll(".token");
    tokens.forEach((token, index) => token.classList.toggle("current", index === at));
    drawNext(next, bars, data, steps, at);
    const column = drawLattice(page, lattice, data, { beam, step: at });
    if (hovered !== null) return;
    reveal(text, tokens[at]);
    reveal(lattice, column);
  }

  page.watch(() => data && showState(page, story, data, pinned().beam));

  function draw(fresh) {
    data = fresh;
    const { beam } = pinned();
    if (built !== data.beams[beam]) {
      const upToPointer = ({ steps }) => steps.slice(0, hovered + 1).map(({ text: piece }) => piece).join("\0");
      if (!built || upToPointer(built) !== upToPointer(data.beams[beam])) hovered = null;
      built = data.beams[beam];
      drawText(page, text, data, built.steps, hover);
    }
    const isBeam = data.method === "beam";
    paths.root.table = () => (isBeam
      ? [["step", "token", "bits so far"], ...data.columns.flatMap((column, step) => column.map(({ text: piece, total }) => [step + 1, piece, toBits(total)]))]
      : [["step", "token", "probability"], ...built.steps.flatMap(({ top }, step) => top.map(([, piece, probability]) => [step + 1, piece, probability]))]);
    paths.title.textContent = isBeam ? "The beams at each step" : "The likeliest tokens at each step";
    paths.aside.textContent = isBeam ? "grey ones died out · click one to follow it" : "the line is the text";
    page.notice(...advice(data));
    page.credit(DOT);
    showState(page, story, data, beam);
    paint();
  }

  return {
    top: el("div", { class: "lab-row top" },
      presetMenu(page, "Example", page.spec.extras.prompts, ["prompt"], { step: 0 }), surpriseKey()),
    inputs: el("div", { class: "rows" }, promptRow(page), decodingControls(page)),
    picture: el("div", { class: "picture generate" }, story.root, next.root, paths.root),
    draw, table,
  };
}
