// @ts-check
// The loss above the learning rate. A click goes to the nearest snapshot.

import { stepAxis } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { el, replace } from "../frame/dom.js";
import { band, cursor, dots, line, note } from "../frame/marks.js";
import { fixed, rate } from "../frame/numbers.js";
import { showSnapshot, upTo } from "./parts.js";

/** @typedef {{ step: number[], loss: number[] }} Curve */
/**
 * @typedef {{ training: Curve & { rate: number[] }, heldOut: Curve, hidden: Curve, steps: number, snapshots: number[],
 *   peakRate: number, sampled: boolean, about: { task: string } }} Run
 */

const MARGINS = { left: 1.9, right: 1.1 }; // the two charts share their steps
const CURSOR = { width: 1, dash: [3, 3] };

export class LossChart {
  /** @param {import("../frame/axes.js").Page} page @param {{ title: Element, aside: Element, content: Element }} panel */
  constructor(page, panel) {
    this.page = page;
    this.key = panel.aside;
    this.losses = el("div");
    this.rates = el("div");
    panel.title.textContent = "Loss";
    panel.content.append(el("div", { class: "lab-fill loss" }, this.losses, this.rates));
  }

  /** @returns {Run} */
  get run() { return this.page.data.run; }

  /** @param {number} step */
  goTo(step) {
    const gaps = this.run.snapshots.map((each) => Math.abs(each - step));
    showSnapshot(this.page, gaps.indexOf(Math.min(...gaps)));
  }

  /** @param {{ width: number, height: number, em: number }} room @param {number} step */
  draw({ width, height, em }, step) {
    const lower = Math.max(2.2 * em, 0.16 * height) + 2.4 * em;
    this.losses.style.height = `${height - lower}px`;
    this.drawLosses([width, height - lower], step);
    this.drawRate([width, lower], step);
  }

  /** @param {[number, number]} size @param {number} step */
  drawLosses(size, step) {
    const { training, heldOut, hidden, steps, about, sampled } = this.run;
    const curves = [
      { ...training, name: sampled ? "training (sampled)" : "training", colour: "c0", width: 2 },
      { ...heldOut, name: "held out", colour: "c1", width: 3 },
      ...(about.task === "leaking" ? [{ ...hidden, name: "hidden", colour: "c3", width: 3 }] : []),
    ].map((curve) => {
      const points = curve.step.map((each, index) => [each, curve.loss[index]]);
      return { ...curve, points, now: points.filter(([each]) => each <= step).slice(-1) };
    });
    replace(this.key, curves.map(({ name, colour, now: [now] }) => el("span", { class: "key", style: `--mark: var(--lab-${colour})` },
      el("i"), `${name} `, el("b", {}, now ? fixed(now[1]) : "–"))));
    chart(this.page, this.losses, {
      label: `Loss in nats by step. At step ${step}: ${this.key.textContent}`, size, margins: MARGINS, onPress: (at) => this.goTo(at),
      across: { ...stepAxis(steps), ticks: [] }, up: { low: 0, high: 1.04 * Math.max(1, ...curves.flatMap(({ loss }) => loss)) },
      marks: [cursor(step, CURSOR), curves.map(({ points, now, colour, width }) => [line(points, { colour, width }), dots(now, { colour })])],
    });
  }

  /** @param {[number, number]} size @param {number} step */
  drawRate(size, step) {
    const { training, steps, peakRate } = this.run;
    const points = training.step.map((each, index) => [each, training.rate[index]]);
    const figure = training.step[0] <= step ? rate(training.rate[upTo(training.step, step)]) : "";
    chart(this.page, this.rates, {
      label: "The learning rate by step", size, margins: { ...MARGINS, top: 1.1 }, onPress: (at) => this.goTo(at),
      across: stepAxis(steps), up: { low: 0, high: peakRate, ticks: [0], format: () => "" },
      marks: [
        band(points.map(([each, value]) => [each, 0, value]), { colour: "accent" }),
        line(points, { colour: "accent", width: 1 }),
        note([steps, peakRate], "learning rate", { figure, colour: "muted", anchor: "end", drop: -0.15 }),
        cursor(step, CURSOR),
      ],
    });
  }
}
