// Accuracy against the number of examples, and what can be said of it.

import { chart } from "../frame/chart.js";
import { colourName } from "../frame/dom.js";
import { band, box, dots, DOTTED, level, line } from "../frame/marks.js";
import { percent } from "../frame/numbers.js";

export function advice(data, rule) {
  if (!data.done) return "No weights change: the model learns the task from its prompt alone. Press Run to measure it.";
  const stories = data.sides.filter(({ trials }) => trials.length).map(({ label, curves }) => {
    const [first, last] = [curves[rule][0], curves[rule].at(-1)];
    if (first === last) return `${label} gets ${percent(first.mean)} with no examples`;
    const [from, to] = [percent(first.mean), percent(last.mean)];
    return `${label} gets ${from} with no examples and ${from === to ? "still " : ""}${to} with ${last.shots}`;
  });
  return `No weights change. ${stories.join("; ")}.`;
}

function baselines({ chance, commonest, items }) {
  const beatsChance = commonest > Math.max(chance, 2 / items.length) + 0.001;
  return [
    level(chance, { name: chance ? `chance ${percent(chance)}` : "chance ≈ 0%", colour: "muted", dash: DOTTED }),
    beatsChance && level(commonest, { name: `commonest answer ${percent(commonest)}`, colour: "muted" }),
  ];
}

export function drawCurve(page, host, data, { k, draw, rule }) {
  const place = ({ shots }) => data.shots.indexOf(shots);
  const sides = data.sides.map(({ label, curves: { [rule]: points }, trials }, index) => {
    const look = { colour: colourName(index), diamond: index > 0 };
    return [
      band(points.map((point) => [place(point), point.low, point.high]), look),
      line(points.map((point) => [place(point), point.mean]), {
        ...look, name: label, width: 3.5, radius: 0.28,
        tip: (n) => `mean ${percent(points[n].mean)}`, onPick: (n) => page.set({ shots: points[n].shots }),
      }),
      dots(trials.map((trial) => [place(trial), trial.accuracy[rule]]), {
        ...look, hollow: true, radius: (n) => (trials[n].shots === k && trials[n].draw === draw ? 0.44 : 0.17),
        tip: (n) => `draw ${trials[n].draw + 1}: ${percent(trials[n].accuracy[rule])}`,
        onPick: (n) => page.set({ shots: trials[n].shots, draw: trials[n].draw }),
      }),
    ];
  });
  const highest = Math.max(data.chance, data.commonest, ...data.sides.flatMap(({ trials }) => trials.map(({ accuracy }) => accuracy[rule])));
  const top = (data.done && [0.2, 0.4, 0.6].find((each) => highest <= each)) || 1;
  const [at, up] = [data.shots.indexOf(k), { low: -0.04 * top, high: 1.03 * top, format: percent }];
  chart(page, host, {
    label: "Accuracy by the number of examples", explore: true, legend: "above", up,
    across: { low: -0.3, high: data.shots.length - 0.7, names: data.shots.map(String), title: "k, the examples in the prompt" },
    marks: [at >= 0 && box([at - 0.2, at + 0.2], [up.low, up.high], { colour: "soft", opacity: 0.8 }), sides, baselines(data)],
  });
}
