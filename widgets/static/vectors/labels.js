// Finding room for the words on a map, so that none covers another.

import { svg, textWidth } from "../frame/dom.js";

const SIDES = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
];
const SPOTS = [0, 1, 2, 3].flatMap((ring) => SIDES.map(([x, y]) => ({ x, y, ring })));

const shared = (a, b) =>
  Math.max(0, Math.min(a.x + a.w, b.x + b.w) - Math.max(a.x - a.w, b.x - b.w)) *
  Math.max(0, Math.min(a.y + a.h, b.y + b.h) - Math.max(a.y - a.h, b.y - b.h));

/**
 * For each of `points` ({ x, y, text, size, gap }), the middle of its label as an offset { dx, dy },
 * and its `spot`. Earlier points choose first. A point keeps its last `spot` while that is nearly as
 * good as any, and may lean `towards` a direction. `taken` are boxes { x, y, w, h } to stay clear of,
 * with half their width and height.
 */
export function placeLabels(points, [width, height], taken = []) {
  const boxes = [...taken, ...points.map(({ x, y, gap }) => ({ x, y, w: 0.7 * gap, h: 0.7 * gap }))];
  const frame = { x: width / 2, y: height / 2, w: width / 2, h: height / 2 };
  return points.map(({ x, y, text, size, gap, spot: last, towards = [0, 0] }) => {
    const [w, h] = [textWidth(text, size, 600) / 2 + 1, 0.55 * size];
    const near = boxes.filter(
      (box) => Math.abs(box.x - x) < box.w + 2 * w + 6 * size && Math.abs(box.y - y) < box.h + 7 * size,
    );
    let best;
    SPOTS.forEach((side, spot) => {
      const clear = (side.x && side.y ? 0.5 : 1) * gap;
      const dx = side.x * (w + clear + side.ring * (side.y ? 0.3 : 1) * size);
      const dy = side.y * (h + clear + side.ring * 1.1 * size);
      const box = { x: x + dx, y: y + dy, w, h };
      const covered = near.reduce((sum, other) => sum + shared(box, other), 0) + 2 * (4 * w * h - shared(box, frame));
      const lean = (side.x * towards[0] + side.y * towards[1]) / Math.hypot(side.x, side.y);
      const cost =
        (30 * covered) / size ** 2 + side.ring + 0.03 * (spot % SIDES.length) - 0.5 * lean - (spot === last ? 0.9 : 0);
      if (!best || cost < best.cost) best = { cost, box, dx, dy, spot, far: side.ring > 0 };
    });
    boxes.push(best.box);
    return best;
  });
}

/** A path from a point to the edge of its label, for one that had to move away. */
export function leader({ x, y }, { dx, dy, box, far }) {
  const share = 1 - Math.min(box.w / Math.abs(dx), box.h / Math.abs(dy), 1);
  return far ? `M${x},${y}l${share * dx},${share * dy}` : "";
}

/** A point's dot, with its text where `placeLabels` found room. */
export const labelledDot = (point, label, dot) => [
  svg("path", { class: "leader", d: leader(point, label) }),
  svg("circle", { cx: point.x, cy: point.y, ...dot }),
  svg("text",
    { class: "halo", x: point.x + label.dx, y: point.y + label.dy + 0.33 * point.size, "font-size": point.size }, point.text),
];
