// A first look at a source: its rows, the balance of its labels, and its lengths.

import { el } from "./dom.js";
import { count } from "./numbers.js";

const SHOWN_LABELS = 6;
const cut = (value) => [...String(value ?? "").slice(0, 400)].slice(0, 160).join("");

function rows(preview) {
  const columns = ["text", "pair", "label"].filter((name) => preview.rows.some((row) => row[name] != null));
  return el("table", {},
    el("tr", {}, columns.map((name) => el("th", { class: name }, name))),
    preview.rows.map((row) => el("tr", {}, columns.map((name) => el("td", {}, cut(row[name]))))));
}

function balance(labels) {
  const entries = Object.entries(labels).sort((a, b) => b[1] - a[1]);
  if (!entries.length) return null;
  return el("div", {},
    el("h3", {}, entries.length > SHOWN_LABELS ? `The commonest of ${count(entries.length)} labels` : "Labels"),
    el("div", { class: "lab-balance" }, entries.slice(0, SHOWN_LABELS).map(([label, number]) => [
      el("span", {}, cut(label)),
      el("i", { style: `width: ${(100 * number) / entries[0][1]}%` }),
      el("small", {}, count(number)),
    ])));
}

function histogram(title, spread) {
  if (!spread) return null;
  const tallest = Math.max(...spread.histogram);
  return el("div", {},
    el("h3", {}, title),
    el("div", { class: "lab-histogram" }, spread.histogram.map((number) => el("i", { style: `height: ${(100 * number) / tallest}%` }))),
    el("small", {}, `from ${count(spread.min)} to ${count(spread.max)}, median ${count(spread.median)}`));
}

/** `menus` choose how it is read. With a `LabelList`, its labels can be changed. */
export function drawPreview(preview, menus = null, labels = null) {
  const size = preview.kind === "corpus"
    ? `${preview.complete ? "" : "more than "}${count(preview.count)} sentences`
    : `${count(preview.count)} rows · ${preview.task}`;
  return [
    el("p", {}, el("b", {}, preview.name), ` · ${size}`),
    menus,
    rows(preview),
    labels?.suspects(),
    el("div", { class: "lab-summaries" }, labels ? labels.list() : balance(preview.labels), histogram("Values", preview.values), histogram("Length in words", preview.lengths)),
    preview.notices.map((notice) => el("p", { class: "lab-remark" }, notice)),
  ];
}
