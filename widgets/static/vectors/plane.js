// An analogy on a plane: the arrow from a to b, laid again from c.

import { replace, shortened, svg } from "../frame/dom.js";
import { range } from "../frame/numbers.js";
import { labelledDot, placeLabels } from "./labels.js";
import { arrow, marked, sizeOf } from "./parts.js";

const RUNNERS_UP = 3;

/** The points in pixels, in the middle of the room and with one scale for both directions. */
function fitted(flat, size, em) {
  const extents = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...flat.map((point) => point[axis]))));
  const scale = Math.min(
    ...extents.map(([low, high], axis) => (size[axis] - [12, 5][axis] * em) / (high - low || 1e-6)),
  );
  return flat.map((point) =>
    point.map(
      (value, axis) => size[axis] / 2 + [1, -1][axis] * scale * (value - (extents[axis][0] + extents[axis][1]) / 2),
    ),
  );
}

/** Small boxes along an arrow, for the labels to keep off. */
const along = (from, to) =>
  range(20).map((part) => ({
    x: from[0] + ((to[0] - from[0]) * part) / 20,
    y: from[1] + ((to[1] - from[1]) * part) / 20,
    w: 4,
    h: 4,
  }));

export function drawPlane(node, { given, answers, expected }, plane, em) {
  const size = sizeOf(node);
  const drawn = range(answers.length).filter((index) => index <= RUNNERS_UP || answers[index].word === expected?.word);
  const flat = [0, 1, 2, 3, ...drawn.map((index) => index + 4)].map((index) => [...plane.row(index)]);
  const [a, b, c, sum, ...others] = fitted(flat, size, em);

  const spot = ([x, y], text, kind, type, towards) => ({
    x,
    y,
    kind,
    towards,
    size: type * em,
    gap: 0.7 * em,
    text: shortened(text, 16 * em, type * em, 600),
  });
  const [aWord, bWord, cWord] = given.map(({ word }) => shortened(word, 5 * em, em));
  const points = [
    spot(a, marked(given[0]), "asked", 1.35, [0, 1]),
    spot(b, marked(given[1]), "asked", 1.35, [0, 1]),
    spot(c, marked(given[2]), "asked", 1.35, [0, -1]),
    spot(sum, `${bWord} − ${aWord} + ${cWord}`, "sum", 1, [0, -1]),
    ...drawn.map((index, place) => {
      const kind = index === 0 ? "answer" : answers[index].word === expected?.word ? "expected" : "runner-up";
      return spot(others[place], marked(answers[index]), kind, index === 0 ? 1.5 : 1, [1, 0]);
    }),
  ];
  const labels = placeLabels(points, size, [
    ...along(a, b),
    ...along(c, sum),
    ...along(c, others[0]),
    ...along(sum, others[0]),
  ]);
  const ends = { head: em, from: 0.6 * em, short: 0.6 * em };

  replace(
    node,
    svg("path", { class: "side", d: `M${a}L${c}M${b}L${sum}` }),
    svg("path", { class: "gap", d: `M${sum}L${others[0]}` }),
    arrow(a, b, { ...ends, class: "offset" }),
    arrow(c, sum, { ...ends, class: "offset copy" }),
    arrow(c, others[0], { ...ends, class: "found" }),
    points.map((point, index) =>
      svg(
        "g",
        { class: `spot ${point.kind}` },
        labelledDot(point, labels[index], { r: (point.kind === "runner-up" ? 0.25 : 0.42) * em }),
      ),
    ),
  );
}
