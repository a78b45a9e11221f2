// @ts-check
// One model's answer to a text: why, how sure, and what it answered before an edit.

import { el } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { ranked } from "../frame/ranked.js";
import { said } from "./parts.js";
import { accounted, shaded } from "./shaded.js";

/** @import { Page } from "../frame/page.js" */
/** @typedef {{ kind: string, answer: string | number, chances?: [string, number][], why?: import("./shaded.js").Why }} Tried */

const LONG_TEXT = 90; // letters

/** @param {Page} page @param {Tried} earlier */
function before(page, { why, answer, chances }) {
  const chance = new Map(chances).get(String(answer));
  return why && el("div", { class: "earlier" }, el("small", {}, "Before the edit"), el("p", { class: "text", tabindex: 0 }, shaded(page, why, { editable: false })),
    el("b", {}, said(answer), chance !== undefined && ` ${percent(chance)}`));
}

/** Each label's probability, with a mark where it stood before the edit. @param {Tried} found @param {Tried} [earlier] */
function chanceBars({ chances, answer }, earlier) {
  const old = new Map(earlier?.chances);
  return chances && el("div", { class: "lab-ranking" }, chances.map(([name, share]) => {
    const row = ranked(name, share, percent(share), { class: name === answer ? "own" : "", title: name });
    const was = old.get(name);
    if (was !== undefined) row.querySelector(".bar").append(el("u", { style: `left: ${100 * was}%`, title: `Before the edit: ${percent(was)}` }));
    return row;
  }));
}

/** @param {Page} page @param {Tried} found @param {Tried} [earlier] */
export function verdict(page, found, earlier) {
  const [{ range }, { why }] = [page.data.task, found];
  const isLong = why && why.texts.join("").length > LONG_TEXT;
  return el("div", { class: `lab-fill verdict ${found.kind} ${isLong ? "long" : ""}` },
    earlier && before(page, earlier),
    why && el("div", { class: "text" }, shaded(page, why)),
    el("p", { title: said(found.answer) }, said(found.answer)),
    range && el("small", {}, `The labels run from ${said(range[0])} to ${said(range[1])}.`),
    chanceBars(found, earlier),
    why && el("small", { class: "sum", title: "By integrated gradients, from a text in which every word is blank" }, accounted(why, found.kind)));
}
