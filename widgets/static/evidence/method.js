// @ts-check
// How a claim was tested, and what a fair test would take.

import { el } from "../frame/dom.js";
import { fixed } from "../frame/numbers.js";
import { distinct } from "./parts.js";

/** @typedef {{ task: string, arm: string, at: number | null, trivial: boolean, tried: Record<string, number> | null, rate: number | null }} Row */
/** @typedef {{ method: string, data: Record<string, string>, command: string, processor_minutes: number, hardware: string }} Run */

const sentence = (/** @type {string} */ text) => `${/^\S+-mini/.test(text) ? text : text[0].toUpperCase() + text.slice(1)}.`;

/** @param {string} ours @param {string} theirs @param {{ uses: string, command: string, cost: string }} enough */
export function scales(ours, theirs, { uses, command, cost }) {
  const cell = (/** @type {string} */ title, /** @type {string} */ text) => el("p", {}, el("b", {}, title), sentence(text));
  return el("div", { class: "lab-fill scales" }, cell("Ours", ours), cell("The paper's", theirs), cell("Next to try", uses),
    el("p", { class: "command" }, el("code", {}, command), ` should take ${cost}.`));
}

/** Every rate that an arm tried, with its score on the validation rows. @param {Row} row */
function search({ task, arm, at, tried, rate }) {
  const rates = Object.entries(tried ?? {}).sort(([a], [b]) => Number(a) - Number(b));
  return el("tr", {}, el("th", { scope: "row" }, `${task}: ${arm}${at === null ? "" : `, at ${at}`}`),
    rates.map(([each, score]) => el("td", { class: Number(each) === rate && "best" }, `${each}: ${fixed(score, 1)}`)));
}

/** @param {Run} run @param {string} rules @param {Row[]} rows */
export function described(run, rules, rows) {
  const line = (/** @type {string} */ name, /** @type {unknown} */ text) => el("p", {}, el("b", {}, `${name}. `), text);
  const floors = distinct(rows.filter(({ trivial }) => trivial).map(({ task, arm }) => `${task.split(/[:,] /)[0]}: ${arm.toLowerCase()}`));
  const searched = rows.filter(({ tried }) => tried);
  return [
    el("p", {}, run.method),
    rules && line("A fair test", rules),
    Object.entries(run.data).map(([task, text]) => line(task, `${text}.`)),
    floors.length > 0 && line("Trivial baselines", `${floors.join("; ")}.`),
    searched.length > 0 && [line("The search", "Each rate has its score or error on the validation rows, and the chosen one is bold."), el("table", { class: "search" }, el("tbody", {}, searched.map(search)))],
    line("Command", [el("code", {}, run.command), ` took ${run.processor_minutes} processor minutes on ${run.hardware}.`]),
  ];
}
