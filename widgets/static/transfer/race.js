// The race: scores by step with their spread over seeds, the standings, and scores by labels.

import { stepAxis } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { button, choice, explain, needsModel, panel, segments, slider, toggle } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { band, level, line } from "../frame/marks.js";
import { brief, count, mean, rate } from "../frame/numbers.js";
import { keepButton } from "./keep.js";
import { isShare, NAMES, score, WAYS } from "./parts.js";

const LABELS = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];

/** For each step that some seed has reached: [step, the seeds' scores]. */
function bySteps(curves) {
  const steps = [...new Set(curves.flat().map(([step]) => step))].sort((a, b) => a - b);
  return steps.map((step) => [step, curves.flatMap((curve) => curve.filter(([each]) => each === step).map(([, value]) => value))]);
}

/** A seed that is still running counts only while it is the first. */
const finals = ({ done }, { curves }) => curves.slice(0, Math.max(1, done)).map((curve) => curve.at(-1)[1]);

function spread(way, points) {
  const spans = points.map(([at, values]) => [at, Math.min(...values), Math.max(...values)]);
  return [band(spans, { class: way }), line(points.map(([at, values]) => [at, mean(values)]), { class: way, name: NAMES[way], radius: 0.28 })];
}

const costOf = ({ trainable, memory }) => `${brief(trainable)} learn · ${count(Math.ceil(memory / 1e6))} MB`;

function drawStandings(page, standings, { low }) {
  const { data } = page;
  const { race } = data;
  const place = (value) => `${(100 * (value - low)) / (1 - low)}%`;
  const bar = (value) => el("span", { style: `margin-left: ${place(Math.min(0, value))}; width: ${place(low + Math.abs(value))}` });
  const row = (way, values, about, more = "") => el("div", { class: `standing ${way}` },
    el("b", { class: "name" }, NAMES[way]), el("small", { title: more || about }, about),
    el("b", { class: "score" }, values.length ? score(data, mean(values)) : "–"),
    el("span", { class: "track" }, values.length > 0 && bar(mean(values)),
      values.length > 1 && values.map((value) => el("i", { style: `left: ${place(value)}`, title: score(data, value) }))));
  const about = (each) => (each.rate === null ? "tuning its rate…"
    : `rate ${rate(each.rate)}, tuned ${each.isTunedHere ? "here" : `on ${race.recordedOn.toUpperCase()}`}`);
  const cost = (each) => `${each.diverged ? `diverged ${each.diverged}× · ` : ""}${each.memory ? costOf(each) : about(each)}`;
  standings.root.table = () => [["contestant", "seed", race.metric],
    ...[...WAYS.map((way) => [way, finals(race, race.contestants[way])]), ["prompted", race.prompted]]
      .flatMap(([way, values]) => values.map((value, seed) => [NAMES[way], page.settings.seed + seed, value]))];
  standings.title.textContent = race.done ? "At the end" : "So far";
  standings.aside.textContent = `${race.done} of ${race.seeds} ${race.seeds > 1 ? "seeds, a mark for each" : "seed"}`;
  replace(standings.content, el("div", { class: "lab-fill" },
    [...WAYS].reverse().map((way) => row(way, finals(race, race.contestants[way]), cost(race.contestants[way]),
      `${about(race.contestants[way])}. The memory is what one training step holds: weights, gradients, the optimiser's state and activations`)),
    race.prompted.length > 0 && row("prompted", race.prompted, `${race.shots} examples, no training`)));
}

function drawByLabels(page, labels, up) {
  const { byLabels } = page.data;
  if (byLabels.length < 2) return explain(labels.content, page.live ? "Move the Labels slider. Each finished race adds its points here." : "This page was saved after one race.");
  labels.root.table = () => [["contestant", "labels", "score"],
    ...WAYS.flatMap((way) => byLabels.flatMap(([each, found]) => found[way].map((value) => [NAMES[way], each, value])))];
  const counts = byLabels.map(([each]) => each);
  chart(page, labels.content, {
    label: "The final scores by the number of labels", legend: page.figure?.panel && "above", margins: { right: 1.4 },
    across: { low: counts[0], high: counts.at(-1), log: true, ticks: counts, format: count }, up,
    marks: WAYS.map((way) => spread(way, byLabels.map(([each, found]) => [each, found[way]]))),
  });
}

export function raceScreen(page) {
  const rows = () => page.data?.task.rows ?? page.settings.labels;
  const strategy = segments(page, "strategy", "Way of fine-tuning", [["full", "Full"], ["ulmfit", "ULMFiT"]]);
  const again = button("Race again", () => {
    const { done, seeds } = page.data.race;
    page.set({ seed: page.settings.seed + (done === seeds ? seeds : 0) }, { again: true });
  }, { class: "lab-primary" });
  const controls = [
    slider(page, "labels", "Labels", {
      stops: () => [...LABELS.filter((each) => each < rows()), Math.max(4, rows())],
      value: () => Math.min(page.settings.labels, rows()),
      format: (labels) => (labels >= rows() ? `all ${count(rows())}` : count(labels)),
    }),
    choice(page, "seeds", "Seeds", [1, 3, 5].map((seeds) => [seeds, String(seeds)])),
    strategy,
    toggle(page, "tune", "Tune rates here", "Search for each contestant's rate on a quarter of these labels. It takes about twice as long"),
    needsModel(page, again, "seed"),
    keepButton(page),
  ];
  page.watch(() => {
    if (!page.data?.race) return;
    strategy.hidden = page.data.strategies.length < 2;
    const { done, seeds } = page.data.race;
    again.textContent = done === seeds || page.working ? "Race again" : "Go on";
    again.disabled = !page.live || (page.working && done < seeds);
  });
  const [curves, standings, labels] = [panel("curves"), panel("standings", "At the end"), panel("labels", "By the number of labels")];

  function draw() {
    const { data } = page;
    const { race } = data;
    const all = [...WAYS.flatMap((way) => race.contestants[way].curves.flat().map(([, value]) => value)), ...data.byLabels.flatMap(([, found]) => Object.values(found).flat())];
    const up = { low: isShare(data) ? 0 : Math.min(0, ...all), high: 1, format: (value) => score(data, value) };
    curves.title.textContent = race.metric ? `${race.metric[0].toUpperCase()}${race.metric.slice(1)} on ${data.task.held} held-out rows` : "Starting";
    curves.aside.textContent = race.seeds > 1 ? "line: the seeds' mean · band: their lowest to highest" : "";
    const isAbove = race.prompted.length > 0 && mean(race.prompted) > (race.commonest ?? 0);
    chart(page, curves.content, {
      label: "Each contestant's score by step", legend: page.figure?.panel && "above", across: stepAxis(race.steps, "training step"), up,
      marks: [
        race.commonest !== null && level(race.commonest, { label: race.trivial, below: isAbove }),
        race.prompted.length > 0 && level(mean(race.prompted), { label: "prompted", colour: "c4", below: !isAbove }),
        WAYS.map((way) => spread(way, bySteps(race.contestants[way].curves))),
      ],
    });
    drawStandings(page, standings, up);
    drawByLabels(page, labels, up);
    page.notice(notice(data));
  }

  const table = ({ race }) => [["contestant", "labels", "seed", "rate", "step", race.metric, "parameters that learn", "bytes of a step"],
    ...WAYS.flatMap((way) => race.contestants[way].curves.flatMap((curve, seed) =>
      curve.map((point) => [NAMES[way], race.labels, page.settings.seed + seed, race.contestants[way].rate, ...point, race.contestants[way].trainable, race.contestants[way].memory]))),
    ...race.prompted.map((value, seed) => [NAMES.prompted, race.shots, page.settings.seed + seed, "", 0, value, 0, ""])];

  return { controls, root: el("div", { class: "screen race" }, curves.root, standings.root, labels.root), draw, table };
}

function notice(data) {
  const { race } = data;
  if (!race.done) return `The same network, the same ${count(race.labels)} labels and ${race.steps} steps for each. Only what it starts from, and what may learn, differs.`;
  const [scratch, frozen, lora, tuned] = WAYS.map((way) => finals(race, race.contestants[way]));
  const [best] = [tuned, lora, frozen].sort((a, b) => mean(b) - mean(a));
  if (race.commonest !== null && Math.max(mean(best), mean(scratch)) <= race.commonest + 1e-6) {
    return `With ${count(race.labels)} labels, none beats the dashed line, which needs no model. This task needs more labels, or a larger model.`;
  }
  const overlap = Math.min(...best) <= Math.max(...scratch) && Math.min(...scratch) <= Math.max(...best);
  const caution = race.done < 2 ? " One seed can mislead." : overlap ? " The seeds overlap, so this may be chance." : "";
  const [a, b, c, d] = [tuned, lora, frozen, scratch].map((values) => score(data, mean(values)));
  return `With ${count(race.labels)} labels, the pretrained model reaches ${a} fine-tuned, ${b} by LoRA and ${c} frozen; from random weights, ${d}.${caution}`;
}
