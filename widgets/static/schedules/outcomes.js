// What training did: accuracy, forgetting, and how far each layer has moved.

import { places, stepAxis } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { explain, panel } from "../frame/controls.js";
import { bars, cursor, dots, level, line } from "../frame/marks.js";
import { fixed, percent } from "../frame/numbers.js";
import { colourOf, cursorStep, lookAt, mostSteps, scoredStep, scrub } from "./parts.js";

export const moved = (share) => (share === null ? "–" : percent(share, { finest: 3 }));

/** A line for each run's `key`, with a dot at the cursor. */
function drawCurves(page, host, runs, key, { label, up, baseline }) {
  const { data } = page;
  const step = cursorStep(page);
  const curves = runs.map((run) => {
    const points = run.outcome.looks.map((each, look) => [each, run.outcome[key][look]]).filter(([, value]) => value !== null);
    const shown = points.map(([each, value]) => [each, Math.min(value, up.high)]);
    const colour = colourOf(data, run);
    return [line(shown, { colour, class: "run" }), dots(shown.filter(([each]) => each <= step).slice(-1), { colour })];
  });
  chart(page, host, { label, across: stepAxis(mostSteps(data), "step"), up, marks: [baseline, cursor(step), curves], onPress: scrub(page) });
}

function drawDrift(page, { content, aside }, runs) {
  const { data } = page;
  const step = scoredStep(page);
  const layers = data.layers.slice(1).reverse();
  const high = Math.max(1e-4, ...runs.flatMap(({ outcome }) => outcome.drifts.flat()));
  const isRoomy = content.clientWidth / layers.length > 4.8 * page.em;
  const bar = (run, layer) => {
    const share = run.outcome.drifts[lookAt(run.outcome, step)].at(-1 - layer);
    return { value: share ?? 0, figure: moved(share), colour: colourOf(data, run), tip: () => `${run.name}: ${layers[layer]} moved ${moved(share)}` };
  };
  aside.textContent = `‖W − W₀‖ ÷ ‖W₀‖, by step ${step}${page.settings.lm ? ", with the LM stage" : ""}`;
  chart(page, content, {
    label: `Each layer's drift by step ${step}`, margins: { top: 1.1 },
    across: places(layers.length, layers.map((name, layer) => (isRoomy ? name : String(layer)))), up: { low: 0, high, format: moved },
    marks: [bars(layers.map((_, layer) => ({ bars: runs.map((run) => bar(run, layer)) })))],
  });
}

export function outcomePanels(page) {
  const accuracy = panel("accuracy", "Accuracy");
  const forgetting = panel("forgetting", "Forgetting");
  const drift = panel("drift", "Drift from the pretrained weights");
  forgetting.aside.textContent = "loss on general text";

  function draw() {
    const { data } = page;
    const runs = data.runs.filter((run) => run.outcome);
    accuracy.aside.textContent = `on ${data.task.held} held-out rows`;
    if (!runs.length) {
      drift.aside.textContent = "";
      for (const each of [accuracy, forgetting, drift]) explain(each.content, page.settings.trained ? "Starting…" : "Press Train.");
      return;
    }
    drawCurves(page, accuracy.content, runs, "scores", {
      label: "Accuracy by step", up: { low: 0, high: 1, format: percent },
      baseline: level(data.commonest, { label: "commonest class", below: true }),
    });
    drawDrift(page, drift, runs);
    if (data.pretrainedLoss === null) {
      explain(forgetting.content, "This model predicts no words, so it has none to forget.");
      return;
    }
    const losses = [data.pretrainedLoss, ...runs.flatMap(({ outcome }) => outcome.general).filter((loss) => loss !== null)];
    const [low, high] = [Math.min(...losses), Math.max(...losses)];
    const margin = Math.max(0.05, 0.14 * (high - low));
    drawCurves(page, forgetting.content, runs, "general", {
      label: "Loss on general text by step", up: { low: Math.max(0, low - margin), high: high + margin / 2 },
      baseline: level(data.pretrainedLoss, { label: `pretrained: ${fixed(data.pretrainedLoss)}`, below: true }),
    });
  }

  return { roots: [accuracy.root, forgetting.root, drift.root], draw };
}
