// Small parts that several screens share.

import { needsModel, stateButton } from "../frame/controls.js";
import { el, svg } from "../frame/dom.js";
import { paintStripes } from "../frame/paint.js";

export const RARE = "The model saw this word fewer than 50 times, so its vector is unreliable.";

export const listed = (items) => new Intl.ListFormat("en-GB").format(items);
export const marked = ({ word, rare }) => (rare ? `${word} (rare)` : word);
export const rareTag = ({ rare }) => rare && el("small", { class: "rare", title: RARE }, "rare");

/** A vector of length 1 as a strip with a stripe for each number. */
export function stripes(page, values) {
  const canvas = el("canvas", { class: "stripes", height: 1, role: "img", "aria-label": "Its vector" });
  return paintStripes(page, canvas, values, 2.2 / Math.sqrt(values.length));
}

/** An arrow in the current colour, which keeps `from` and `short` pixels clear of its two ends. */
export function arrow([x1, y1], [x2, y2], { head, from = 0, short = 0, ...attributes }) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  if (length < from + short + 2) return null;
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const at = (along, aside = 0) => `${x1 + dx * along - dy * aside},${y1 + dy * along + dx * aside}`;
  const [tip, size] = [length - short, Math.min(head, length - from - short)];
  return svg(
    "g",
    { ...attributes, class: `arrow ${attributes.class ?? ""}` },
    svg("path", { d: `M${at(from)}L${at(tip - 0.8 * size)}` }),
    svg("polygon", { points: `${at(tip)} ${at(tip - size, 0.42 * size)} ${at(tip - size, -0.42 * size)}` }),
  );
}

/** An SVG that fills a panel's content. */
export function drawingIn(panel, label, className = "") {
  const node = svg("svg", { class: `lab-fill ${className}`, role: "img", "aria-label": label });
  panel.content.append(node);
  return node;
}

export const sizeOf = (node) => [node.parentNode.clientWidth, node.parentNode.clientHeight];

/** Buttons for ready-made examples: a list of [text, settings]. */
export function examples(page, entries) {
  const holds = (changes) => Object.keys(changes).every((name) => page.settings[name] === changes[name]);
  const buttons = entries.map(([text, changes]) => stateButton(page, text, () => page.set(changes), () => holds(changes)));
  const group = el("div", { class: "examples", role: "group", "aria-label": "Examples" }, buttons);
  return needsModel(page, group, "model");
}
