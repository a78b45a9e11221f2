// The schedule as drawn: the head's rate at each step, and every layer's beneath it.

import { stepAxis } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { panel, segments, slider, toggle } from "../frame/controls.js";
import { clamp, el } from "../frame/dom.js";
import { band, box, cursor, line } from "../frame/marks.js";
import { fixed, percent, rate } from "../frame/numbers.js";
import { colourOf, cursorStep, mostSteps, ownRun, scrub, stepsOf } from "./parts.js";

const CURVES = [["constant", "Constant"], ["linear", "Linear"], ["cosine", "Cosine"], ["slanted", "Slanted"], ["own", "Yours"]];
const PEAKS = [1e-5, 1e-4, 1e-3, 1e-2, 0.1].flatMap((unit) => [1, 2, 3, 5].map((times) => Number(rate(times * unit)))).concat(1);
const MARGINS = { left: 5.6, right: 3.9 }; // the two charts share their steps
const DECADES = 3; // of rate, from the faintest shade to the peak
const MOST_COLUMNS = 160;

export function ratePanels(page) {
  const redrawn = { live: true, also: () => ({ trained: false, at: -1 }) };
  const cut = slider(page, "cut", "Cut", { ...redrawn, max: 1, step: 0.05, format: percent });
  const ratio = slider(page, "ratio", "Ratio", { ...redrawn, stops: () => [1, 2, 4, 8, 16, 32, 64, 128] });
  cut.title ||= "The share of the steps in which the rate rises: the warm-up";
  ratio.title ||= "The peak over the lowest rate of a slanted triangle";
  const curve = panel("curve", "The rate");
  const curves = segments(page, "curve", "Curve", CURVES, redrawn);
  const yours = [...curves.querySelectorAll("button")].at(-1);
  curve.aside.replaceWith(curves);
  curve.content.before(el("div", { class: "dials" },
    slider(page, "peak", "Peak", { ...redrawn, stops: () => PEAKS, format: rate, value: () => page.settings.peak || (page.data?.usualPeak ?? 0) }),
    cut,
    slider(page, "steps", "Steps", { ...redrawn, stops: () => [1, 5, 10, 20, 40, 60, 80, 120, 200, 400, 800] }),
    ratio));
  const layers = panel("layers", "Each layer's rate");
  layers.content.before(el("div", { class: "dials" },
    slider(page, "divisor", "Each layer down", { ...redrawn, min: 1, max: 5, step: 0.1, format: (by) => `÷${fixed(by, 1)}` }),
    toggle(page, "unfreeze", "Unfreeze gradually", "One more layer learns after each epoch", redrawn)));
  page.watch(() => {
    yours.hidden = !page.settings.own;
    cut.querySelector("input").disabled = !page.live || ["constant", "own"].includes(page.settings.curve);
    ratio.querySelector("input").disabled = !page.live || page.settings.curve !== "slanted";
  });

  curve.root.table = () => [["run", "step", "rate"],
    ...page.data.runs.flatMap((run) => Array.from(run.rates.row(0), (value, step) => [run.name, step + 1, value]))];

  return { roots: [curve.root, layers.root], draw: () => { drawCurve(page, curve.content); drawLayers(page, layers); } };
}

/** A step's rate holds from its start to its end, so it is drawn at its middle. */
const points = (values) => Array.from(values, (value, step) => [step + 0.5, value]);

function drawCurve(page, host) {
  const { data } = page;
  const own = ownRun(data);
  const highest = Math.max(...data.runs.flatMap((run) => Math.max(...run.rates.row(0)))) || data.usualPeak;
  const whole = (run) => [[0, run.rates.at(0, 0)], ...points(run.rates.row(0)), [stepsOf(run), run.rates.at(0, stepsOf(run) - 1)]];
  const used = own.outcome?.step ? points(own.outcome.used.row(0)).slice(0, cursorStep(page)) : [];
  const taken = used.length ? [[0, used[0][1]], ...used, [used.length, used.at(-1)[1]]] : [];
  chart(page, host, {
    label: "The head's learning rate at each step", margins: MARGINS, onPress: scrub(page),
    across: stepAxis(mostSteps(data), page.figure && "step"), up: { low: 0, high: highest, format: rate, title: page.figure && "learning rate" },
    marks: [
      band(taken.map(([step, value]) => [step, 0, value]), { colour: colourOf(data, own), class: "used" }),
      data.runs.map((run) => line(whole(run), { colour: colourOf(data, run), width: run === own ? 3.5 : 2 })),
      own.outcome && cursor(cursorStep(page)),
    ],
  });
}

/** One layer's row: blank while it is frozen, and then shaded by its rate. */
function layerRow(rates, depth, peak, colour) {
  const steps = rates.length;
  const thaw = rates.findIndex((each) => each > 0);
  const frozen = thaw < 0 ? steps : thaw;
  const [row, stride] = [[depth - 0.47, depth + 0.47], Math.ceil(steps / MOST_COLUMNS)];
  const marks = [frozen > 0 && box([0, frozen], row, { colour: "soft", class: "frozen", label: "frozen" })];
  for (let from = frozen; from < steps; from += stride) {
    const share = clamp(1 + Math.log10(rates[from] / peak) / DECADES, 0.04, 1);
    marks.push(box([from, Math.min(steps, from + stride)], row, { colour, opacity: share ** 1.6 + 0.05 }));
  }
  return marks;
}

function drawLayers(page, { content: host, aside }) {
  const { data } = page;
  const own = ownRun(data);
  const rows = data.layers.map((_, depth) => own.rates.row(depth));
  const step = clamp(cursorStep(page) - 1, 0, stepsOf(own) - 1);
  const isPlaced = own.outcome && (page.settings.at >= 0 || !own.isOver);
  const opposite = rows.map((rates) => rate(isPlaced ? rates[step] : Math.max(...rates)));
  aside.textContent = `shade: log scale · right: ${isPlaced ? `at step ${step + 1}` : "its highest"}`;
  chart(page, host, {
    label: "Each layer's learning rate at each step", margins: { ...MARGINS, top: 0.2 }, onPress: scrub(page),
    across: stepAxis(mostSteps(data), "step"), up: { low: rows.length - 0.5, high: -0.5, names: data.layers, opposite },
    marks: [
      rows.map((rates, depth) => layerRow(rates, depth, Math.max(...rows[0]), colourOf(data, own))),
      own.outcome && cursor(cursorStep(page)),
    ],
  });
}
