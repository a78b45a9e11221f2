// Small parts that several screens share.

import { boxIn, panel } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { count } from "../frame/numbers.js";

export const explanation = (sentence) => el("p", { class: "lab-explanation" }, sentence);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A panel whose `.inside` scrolls, so that long text never stretches the screen. */
export function scrollPanel(className, title) {
  const parts = panel(className, title);
  const inside = boxIn(parts, "inside", { tabindex: 0 });
  return { ...parts, inside };
}
