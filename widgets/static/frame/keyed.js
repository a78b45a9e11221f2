// The keyboard: its arrows, and buttons that are drawn afresh without losing it.

import { el, replace } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A listener for "keydown" that calls `move(across, down)` for an arrow key. */
export const onArrows = (move) => (event) => {
  if (!ARROWS[event.key]) return;
  event.preventDefault();
  move(...ARROWS[event.key]);
};

/** Redraw what is in `node`, and give the keyboard back to the button with the same data-key. */
export function keepingFocus(node, redraw) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  redraw();
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Like `replace`, but keeping the focus. */
export function refill(node, ...children) {
  keepingFocus(node, () => replace(node, children));
}

export function pick(key, pressed, onclick, attributes, ...content) {
  const state = { type: "button", "data-key": key, "aria-pressed": String(pressed), onclick };
  return el("button", { ...state, ...attributes }, content);
}
