// A small chart for each task: a line for each arm, in a band from its worst seed to its best.

import { chart } from "../frame/chart.js";
import { colourName, el, replace } from "../frame/dom.js";
import { band, level, line } from "../frame/marks.js";
import { brief, fixed, mean } from "../frame/numbers.js";
import { distinct } from "./parts.js";

export const shortTask = (task) => task.split(": ").at(-1);

export function drawCurves(page, host, claim, rows, slots) {
  const tasks = distinct(rows.map(({ task }) => task));
  const cells = tasks.map(() => el("div", { class: "lab-content" }));
  replace(host, el("div", { class: "lab-fill multiples", style: `--columns: ${slots}` },
    tasks.map((task, index) => el("div", {}, el("h3", {}, shortTask(task)), cells[index]))));
  const isShared = tasks.every((task) => task.includes(": ")); // one task through several models
  tasks.forEach((task, index) => {
    const own = rows.filter((row) => row.task === task);
    drawOne(page, cells[index], claim, own, (isShared ? rows : own).flatMap(({ scores }) => scores));
  });
}

function drawOne(page, host, claim, rows, scores) {
  const places = distinct(rows.filter(({ trivial }) => !trivial).map(({ at }) => at)).sort((a, b) => a - b);
  const [first, last, log] = [places[0], places.at(-1), places[0] > 0];
  const spare = first === last ? 1.5 : (last / first) ** 0.09; // so that the end labels of two charts stay apart
  const across = {
    low: log ? first / spare : first - 0.3, high: log ? last * spare : last + 0.3, log, title: claim.across, format: brief,
    ticks: claim.across === "Parameters" ? distinct([first, last]) : places.filter((_, n) => n % Math.ceil(places.length / 5) === 0),
  };
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const margin = 0.06 * (high - low) || 1;
  const floor = rows.find(({ trivial }) => trivial);
  const lines = claim.arms.map((arm, index) => {
    const points = rows.filter((row) => row.arm === arm).sort((a, b) => a.at - b.at);
    const colour = colourName(index);
    const tip = (n) => `${arm}, at ${brief(points[n].at)}: ${points[n].scores.map((each) => fixed(each, 1)).join(", ")}`;
    return [
      band(points.map((row) => [row.at, Math.min(...row.scores), Math.max(...row.scores)]), { colour }),
      line(points.map((row) => [row.at, mean(row.scores)]), { colour, width: 2.5, radius: 0.22, tip }),
    ];
  });
  chart(page, host, {
    label: `${rows[0].task}, by ${claim.across}`, across, up: { low: low - margin, high: high + margin }, margins: { top: 0.2 },
    marks: [floor && level(mean(floor.scores), { colour: "ink", width: 1.8, tip: () => floor.arm }), lines],
  });
}
