// Parameters, tokens, operations and time, for the papers' models and for one that the viewer shapes.

import { button, needsModel, slider } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { brief, count, powerOfTen, significant } from "../frame/numbers.js";
import { tint } from "./parts.js";

const VOCABULARY = 30_000;
const LAYERS = [1, 2, 4, 6, 8, 12, 24, 36, 48, 96, 128];
const WIDTHS = [64, 128, 256, 512, 768, 1024, 1600, 2048, 4096, 8192, 12288, 16384];
const TOKENS = [6, 7, 8, 9, 10, 11, 12].flatMap((power) => [10 ** power, 3 * 10 ** power]);
const UNITS = [["years", 31_557_600], ["days", 86_400], ["hours", 3600], ["minutes", 60], ["seconds", 1]];

const power = (value) => powerOfTen(Math.log10(value));

function duration(seconds) {
  const [unit, size] = UNITS.find(([, each]) => seconds >= 2 * each) ?? UNITS.at(-1);
  return `${count(significant(seconds / size, 2))} ${unit}`;
}

export function costsScreen(page) {
  const sheet = el("div", { class: "lab-panel sheet" });
  const dials = el("div", { class: "lab-panel dials" }, el("b", {}, "Your Transformer"),
    slider(page, "layers", "Layers", { stops: () => LAYERS }),
    slider(page, "width", "Width", { stops: () => WIDTHS, format: count }),
    slider(page, "tokens", "Tokens", { stops: () => TOKENS, format: brief }));
  const timer = button("Time this machine", () => page.set({ timed: true }), { class: "lab-primary" });
  page.watch(() => { timer.hidden = Boolean(page.data?.speed); });

  function models() {
    const { layers, width, tokens } = page.settings;
    const parameters = 12 * layers * width ** 2 + VOCABULARY * width;
    const note = `12 × layers × width², and ${count(VOCABULARY)} tokens' vectors.`;
    const own = { name: "Yours", parameters, tokens, operations: page.data.operationsAWeight * parameters * tokens, note };
    return [...page.data.costs, own].map((each) => ({ ...each, seconds: page.data.speed && each.operations / page.data.speed.operations }));
  }

  function draw() {
    const { speed } = page.data;
    // Each bar is a logarithm, between these powers of ten.
    const columns = [["Parameters", "parameters", brief, 5, 12], ["Tokens read", "tokens", brief, 5, 13], ["Operations", "operations", power, 12, 25], ["Time on this machine", "seconds", duration, 0, 14]];
    const cell = (model, [, field, format, low, high]) => el("td", {}, model[field] ? [
      el("i", { style: `width: ${100 * clamp((Math.log10(model[field]) - low) / (high - low), 0.01, 1)}%` }), el("span", {}, format(model[field])),
    ] : el("span", {}, "–"));
    replace(sheet, el("table", {},
      el("tr", {}, el("td", {}, el("small", {}, "Bars are logarithmic")), columns.map(([name]) => el("th", { scope: "col" }, name))),
      models().map((model) => el("tr", tint(model.year ? 0 : 1),
        el("th", { scope: "row" }, `${model.name} `, el("small", {}, model.year ?? ""), el("small", { class: "note", title: model.note }, model.note)),
        columns.map((column) => cell(model, column))))));
    const gpt3 = models().find((model) => model.name === "GPT-3");
    page.notice(speed ? `This machine would pretrain GPT-3 in ${duration(gpt3.seconds)}, if it had the memory.` : "Operations ≈ 6 × the weights that a token meets × the tokens read.");
    page.credit(`Sizes are quoted; operations are worked out${speed ? ` · Measured now: ${brief(speed.operations / 1e9)} billion a second, training BERT-base's blocks on ${speed.hardware}` : ""}`);
  }

  return {
    controls: [needsModel(page, timer, "timed")],
    root: el("div", { class: "screen costs" }, sheet, dials),
    draw,
    table: () => [["model", "parameters", "tokens", "operations", "seconds here"], ...models().map((each) => [each.name, each.parameters, each.tokens, each.operations, each.seconds ?? ""])],
  };
}
