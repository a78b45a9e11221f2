// @ts-check
// Groups of bars from zero, with a dot for each seed and a dashed trivial baseline.

import { places } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { colourName } from "../frame/dom.js";
import { bars } from "../frame/marks.js";
import { fixed, mean } from "../frame/numbers.js";

/** @typedef {{ name: string, index: number, scores: number[], isAside?: boolean }} Arm The verdict does not rest on one that is aside. */
/** @typedef {{ name: string, bars: Arm[], trivial?: Arm }} Group */

/**
 * `slots` leaves room for more groups. A `quoted` score keeps the paper's second decimal.
 * @param {import("../frame/axes.js").Page} page @param {HTMLElement} host @param {Group[]} groups @param {string} label
 */
export function drawBars(page, host, groups, label, { slots = groups.length, quoted = false } = {}) {
  const values = groups.flatMap((group) => [...group.bars, group.trivial].flatMap((arm) => arm?.scores ?? []));
  const written = (/** @type {number} */ value) => fixed(value, quoted && Math.round(10 * value) / 10 !== value ? 2 : 1);
  const drawn = groups.map(({ name: group, bars: arms, trivial }) => ({
    bars: arms.map(({ name, index, scores, isAside }) => ({
      value: mean(scores), figure: written(mean(scores)), samples: scores, colour: colourName(index), class: isAside ? "bar aside" : "bar",
      tip: () => `${name}, ${group}: ${scores.map(written).join(", ")}`,
    })),
    floor: trivial && { value: mean(trivial.scores), tip: () => `${trivial.name}: ${fixed(mean(trivial.scores), 1)}` },
  }));
  chart(page, host, {
    label, marks: [bars(drawn)], margins: { left: 1.4, right: 0.1, top: 1.15 },
    across: places(slots, groups.map(({ name }) => name)),
    up: { low: Math.min(0, ...values), high: Math.max(1, ...values), ticks: [0] },
  });
}
