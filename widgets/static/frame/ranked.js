// Rows of bars. Put them in a "lab-ranking"; --own is their colour.

import { clamp, el } from "./dom.js";

/** A horizontal bar that fills `share` of its track. */
export const bar = (share, kind = "") => el("span", { class: `bar ${kind}` }, el("i", { style: `width: ${100 * clamp(share, 0, 1)}%` }));

/** A row of a ranking: a name, a bar that fills `share` of its track, and a number. */
export function ranked(name, share, number, attributes) {
  return el("div", { ...attributes, class: `lab-ranked ${attributes?.class ?? ""}` },
    el("span", { class: "name" }, name),
    bar(share),
    el("span", { class: "number" }, number));
}
