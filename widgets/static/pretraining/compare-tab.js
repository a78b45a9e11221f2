// The Compare screen: runs over each other, recorded, replayed from their logs, or still training.

import { chart } from "../frame/chart.js";
import { boxIn, button, panel, segments } from "../frame/controls.js";
import { colour, colourName, el } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";
import { DOTTED, level, line } from "../frame/marks.js";
import { count, fixed } from "../frame/numbers.js";
import { comparability, comparisonNotice } from "./comparing.js";
import { titled } from "./parts.js";

const COLOURS = 7;
const STUDIES = [
  ["Directions", ["masked", "left-to-right"]],
  ["Masking rates", ["masked", "masked-40", "masked-80"]],
  ["Leaking", ["masked", "left-to-right", "leaking"]],
];

export class CompareTab {
  constructor(page, runs) {
    Object.assign(this, { page, runs });
    this.own = panel("own-panel", "Each run's own loss");
    this.fair = panel("fair-panel", "One test: guess a hidden token");
    this.own.aside.textContent = "held out; thin: training";
    this.plots = [this.own, this.fair].map(({ content }) => content.appendChild(el("div", { class: "lab-fill" })));
    this.empty = this.fair.content.appendChild(el("p", { class: "lab-fill lab-explanation" }));
    [this.caveat, this.method] = [this.own, this.fair].map(({ root }) => root.appendChild(el("p", { class: "caveat" })));
    this.studies = STUDIES.map(([name, recorded]) =>
      button(name, () => page.set({ recorded, current: false, ...(page.settings.overlay.length && { overlay: [] }) })));
    const side = panel("list-panel", "Runs");
    side.aside.replaceWith(segments(page, "axis", "Horizontal axis", [["step", "by steps"], ["tokens", "by tokens"]]));
    const group = { class: "lab-segments studies", role: "group", "aria-label": "Recorded comparisons" };
    side.content.before(el("div", group, this.studies));
    this.list = boxIn(side, "choices");
    this.root = el("div", { class: "compare" }, side.root, this.own.root, this.fair.root);
  }

  /** The runs that are ticked, each with a `label`. */
  get shown() {
    const { settings, data, spec } = this.page;
    const recorded = settings.recorded.filter((key) => Object.hasOwn(spec.extras.comparisons.runs, key));
    const isCurrent = ({ name }) => settings.current && name === data.run.name;
    return [
      ...recorded.map((key) => ({ ...spec.extras.comparisons.runs[key], key: `recorded ${key}` })),
      ...(settings.current ? [{ ...data.run, key: "current" }] : []),
      ...data.overlay.filter((run) => run.about && !isCurrent(run)).map((run) => ({ ...run, key: `log ${run.name}` })),
    ].map((run) => ({ ...run, label: run.name || run.about.task }));
  }

  draw() {
    const { page, shown } = this;
    const { run, overlay } = page.data;
    const { comparisons } = page.spec.extras;
    if (this.listed !== `${run.name} ${run.state}`) {
      this.listed = `${run.name} ${run.state}`;
      this.runs.list().then(() => this.drawList(this.shown));
    }
    const problem = run.failure ?? overlay.find((each) => each.problem)?.problem;
    page.notice(problem ?? comparisonNotice(shown), { urgent: Boolean(problem) });
    page.credit(shown.some(({ key }) => key.startsWith("recorded"))
      ? `Recorded runs: “${comparisons.command}”, one seed, on ${comparisons.runs.masked.about.corpus} (${comparisons.credit})`
      : "Replayed from the runs' event logs");
    STUDIES.forEach(([, keys], index) => this.studies[index].setAttribute("aria-pressed",
      String(keys.map((key) => `recorded ${key}`)) === String(shown.map(({ key }) => key))));
    this.drawList(shown);
    this.drawCharts(shown);
  }

  drawList(shown) {
    const { page } = this;
    const { settings, data: { run: current, overlay }, spec: { extras: { comparisons } } } = page;
    const flipped = (name, value) => ({
      [name]: settings[name].includes(value) ? settings[name].filter((each) => each !== value) : [...settings[name], value],
    });
    const entry = (key, name, about, changes, ticked) => {
      const index = shown.findIndex((each) => each.key === key);
      const disabled = !page.canSet(Object.keys(changes)[0]) || (!ticked && shown.length >= COLOURS);
      return el("label", { class: "choice", title: [name, about].filter(Boolean).join(": ") },
        el("input", { type: "checkbox", checked: ticked, disabled, "data-key": key, onchange: () => page.set(changes) }),
        el("i", { style: index >= 0 && `background: ${colour(index)}` }),
        el("span", {}, name), about && el("small", {}, about));
    };
    const logs = new Map([...this.runs.all, ...overlay].map((each) => [each.name, each]));
    if (!settings.overlay.includes(current.name)) logs.delete(current.name);
    const { model, corpus } = comparisons.runs.masked.about;
    refill(this.list,
      el("h3", {}, `Recorded: ${model} on ${corpus}`),
      Object.entries(comparisons.runs).map(([key, { about }]) =>
        entry(`recorded ${key}`, about.task, "", flipped("recorded", key), settings.recorded.includes(key))),
      el("h3", {}, "On the Train screen"),
      entry("current", current.name || "the example", titled(current.about), { current: !settings.current }, settings.current),
      logs.size > 0 && el("h3", {}, "From their logs"),
      [...logs.values()].map(({ name, about }) =>
        entry(`log ${name}`, name, about ? titled(about) : "cannot be read",
          flipped("overlay", name), settings.overlay.includes(name))));
  }

  drawCharts(shown) {
    const { page } = this;
    const { axis } = page.settings;
    const pointsOf = (run, part) => run[part][axis].map((at, index) => [at, run[part].loss[index]]).filter(([, loss]) => Number.isFinite(loss));
    const faint = (run) => line(pointsOf(run, "training"), { colour: colourName(shown.indexOf(run)), width: 1, opacity: 0.45 });
    const strong = (run, part) => {
      const points = pointsOf(run, part);
      return line(points, { colour: colourName(shown.indexOf(run)), width: 3.5, name: run.label, tip: (index) => `${run.label}: ${fixed(points[index][1])}` });
    };
    const acrossOf = (lines) => ({
      low: 0, high: Math.max(1, ...lines.flatMap(({ points }) => points.slice(-1).map(([at]) => at))), whole: true,
      title: axis === "step" ? "steps" : "tokens read",
    });
    const lossesOf = (lines) => lines.flatMap(({ points }) => points.map(([, loss]) => loss));
    const { sentence, alike } = comparability(shown);
    this.caveat.textContent = sentence;
    this.caveat.classList.toggle("warning", !alike);
    const tested = shown.filter(({ hidden }) => hidden.step.length);
    const { sentence: method, alike: isFair } = comparability(tested, { hidden: true });
    this.method.textContent = method;
    this.method.classList.toggle("warning", !isFair);
    const sizes = new Set(tested.map(({ hiddenCount }) => count(hiddenCount)));
    this.fair.aside.textContent = tested.length ? `${[...sizes].join(" or ")} held out` : "";
    this.empty.hidden = tested.length > 0;
    this.plots[1].hidden = !tested.length;
    this.empty.textContent = "BERT runs that were trained in this view take this test, since their objectives differ most.";

    const own = [...shown.map(faint), ...shown.map((run) => strong(run, "heldOut"))];
    chart(page, this.plots[0], {
      label: "Each run's own loss", explore: true, legend: "above", marks: own,
      across: acrossOf(own), up: { low: 0, high: 1.03 * Math.max(1, ...lossesOf(own)), title: "nats" },
    });
    if (!tested.length) return;
    const { frequencies } = tested[0];
    const fair = tested.map((run) => strong(run, "hidden"));
    const losses = [...lossesOf(fair), ...(isFair ? [frequencies] : [])];
    chart(page, this.plots[1], {
      label: "Each run's loss on a hidden token", explore: true, legend: page.figure?.panel ? "above" : undefined,
      across: acrossOf(fair), up: { low: Math.min(...losses) - 0.15, high: Math.max(...losses) + 0.15, title: "nats" },
      marks: [isFair && level(frequencies, { label: "token frequencies alone", colour: "muted", dash: DOTTED }), fair],
    });
  }

  table() {
    const measures = { training: "training loss", heldOut: "held-out loss", hidden: "hidden-word loss" };
    return [
      ["run", "model", "objective", "corpus", "measure", "step", "tokens", "loss"],
      ...this.shown.flatMap(({ label, about, ...run }) => Object.entries(measures).flatMap(([part, measure]) =>
        run[part].step.map((step, index) =>
          [label, about.model, about.task, about.corpus, measure, step, run[part].tokens[index], run[part].loss[index]]))),
    ];
  }
}
