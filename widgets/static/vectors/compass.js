// One word in the middle, with an arrow to each of some others. An arrow's length is 1 − cosine.

import { replace, shortened, svg, textWidth } from "../frame/dom.js";
import { fixed, range } from "../frame/numbers.js";
import { labelledDot, placeLabels } from "./labels.js";
import { RARE, arrow, marked, sizeOf } from "./parts.js";

/**
 * `spokes` are { word, rare, cosine, turn, colour }, where `turn` goes clockwise from 0 to 1 and
 * leaves the top free for the scale. `usual` adds a ring for the cosine of a typical word.
 */
export function drawCompass(node, em, { centre, spokes, usual, onPick }) {
  const size = sizeOf(node);
  const middle = size.map((length) => length / 2);
  const farthest = Math.max(0.001, ...spokes.map(({ cosine }) => 1 - cosine), 1 - (usual ?? 1));
  const reach = Math.min(middle[0] - 3 * em, middle[1] - (usual == null ? 1.3 : 0.6) * em);
  const radius = (cosine) => (reach * (1 - cosine)) / farthest;
  const interval = [0.0005, 0.002, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5].find((each) => farthest / each < 5.5);
  const rings = range(Math.floor(farthest / interval))
    .map((ring) => 1 - (ring + 1) * interval)
    .filter((cosine) => radius(cosine) > 2.2 * em && (usual == null || radius(usual) - radius(cosine) > em));
  const scale = [
    ...rings.map((cosine) => [cosine, fixed(cosine, Math.ceil(-Math.log10(interval))), "ring"]),
    ...(usual == null ? [] : [[usual, `a typical word: ${fixed(usual)}`, "ring usual"]]),
  ];

  const title = shortened(marked(centre), 10 * em, 1.25 * em, 700);
  const pill = { x: middle[0], y: middle[1], w: textWidth(title, 1.25 * em, 700) / 2 + 0.6 * em, h: 0.95 * em };
  const points = spokes.map((spoke) => {
    const angle = 2 * Math.PI * (0.04 + 0.92 * spoke.turn);
    const towards = [Math.sin(angle), -Math.cos(angle)];
    const [x, y] = towards.map((part, axis) => middle[axis] + part * radius(spoke.cosine));
    return { ...spoke, x, y, towards, text: shortened(marked(spoke), 10 * em, em), size: em, gap: 0.45 * em };
  });
  const ticks = scale.map(([cosine, text]) => ({
    x: middle[0],
    y: middle[1] - radius(cosine),
    w: textWidth(text, 0.8 * em) / 2,
    h: 0.45 * em,
  }));
  const labels = placeLabels(points, size, [pill, ...ticks]);

  replace(
    node,
    scale.map(([cosine, , kind]) => svg("circle", { class: kind, cx: middle[0], cy: middle[1], r: radius(cosine) })),
    points.map(({ x, y, colour }) =>
      arrow(middle, [x, y], { head: 0.6 * em, short: 0.3 * em, class: "spoke", style: `color: ${colour}` }),
    ),
    scale.map(([, text], index) =>
      svg("text", { class: "note halo", x: ticks[index].x, y: ticks[index].y + 0.28 * em }, text),
    ),
    svg("rect", {
      class: "pill",
      x: pill.x - pill.w,
      y: pill.y - pill.h,
      width: 2 * pill.w,
      height: 2 * pill.h,
      rx: pill.h,
    }),
    points.map((point, index) =>
      svg(
        "g",
        { class: onPick ? "spot pickable" : "spot", "data-word": point.word, onclick: () => onPick?.(point.word) },
        svg("title", {}, `${point.word}: cosine ${fixed(point.cosine)}${point.rare ? `. ${RARE}` : ""}`),
        labelledDot(point, labels[index], { class: "dot", r: 0.32 * em, fill: point.colour }),
      ),
    ),
    // Last, because a cosine near 1 puts a dot on top of the pill.
    svg("text", { class: "centre", x: pill.x, y: pill.y + 0.4 * em, "pointer-events": "none" }, title),
  );
}
