// Each difference with its 95% interval, under the bars that it comes from.

import { places } from "../frame/axes.js";
import { chart } from "../frame/chart.js";
import { box, dots, level, line, note } from "../frame/marks.js";
import { signed } from "../frame/numbers.js";
import { shortTask } from "./curves.js";
import { kindOf } from "./parts.js";

/** `columns` names the tasks from left to right. A check has a band of tolerance, and no interval. */
export function drawIntervals(page, host, comparisons, columns, within) {
  const isCheck = within !== null;
  const ends = comparisons.flatMap(({ difference, low, high }) => (isCheck ? [difference, -within, within] : [low, high]));
  const up = { low: Math.min(0, ...ends), high: Math.max(0.1, ...ends), ticks: [0] };

  const isNamed = columns.length <= 6 || page.figure?.panel; // more names would be cut, and the charts above have them

  function one({ task, difference, low, high, verdict }) {
    const [at, isMean] = [columns.indexOf(task), task === "Mean"];
    const figure = kindOf(verdict) === "none" ? "left out" : signed(difference, isCheck ? 2 : 1);
    const tip = () => `${task}: ${signed(difference, 1)} (${signed(low, 1)} to ${signed(high, 1)}), ${verdict}`;
    return [
      !isCheck && line([[at, low], [at, high]], { class: kindOf(verdict), width: isMean ? 6 : 3 }),
      dots([[at, difference]], { class: `interval ${kindOf(verdict)}`, radius: 0.33, tip }),
      note([at, up.low], isMean || isNamed ? shortTask(task) : "", { class: isMean && "lab-figure", figure, drop: 1.15, room: isMean ? 0 : 1 }),
    ];
  }

  const across = places(columns.length);
  chart(page, host, {
    label: "The differences", across, up, margins: { left: 1.4, right: 0.1, top: 0.4 },
    marks: [isCheck && box([across.low, across.high], [-within, within], { colour: "c2", opacity: 0.15 }), level(0, { dash: [] }), comparisons.map(one)],
  });
}
