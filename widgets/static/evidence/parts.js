// What the screens share: the marks of the verdicts, colours, and keys.

import { colour, el } from "../frame/dom.js";

const MARKS = {
  holds: ["✓", "good"], met: ["✓", "good"], reversed: ["✕", "bad"], missed: ["✕", "bad"],
  "not resolved at this scale": ["?", "open"], "too small to test here": ["–", "none"], "not measured": ["–", "none"],
};

export const kindOf = (verdict) => MARKS[verdict][1];
export const mark = (verdict) => el("i", { class: `mark ${kindOf(verdict)}`, role: "img", "aria-label": verdict, title: verdict }, MARKS[verdict][0]);
export const tint = (index) => ({ style: `--own: ${colour(index)}` });
export const distinct = (items) => [...new Set(items)];
export const key = (name, index) => el("span", { class: "key", ...tint(index) }, el("i"), name);
export const trivialKey = () => el("span", { class: "key trivial" }, el("i"), "Trivial baseline");

/** A quoted table as groups of bars. */
export const quotedGroups = ({ columns, rows }) => columns.map((name, column) => ({
  name,
  bars: rows.map(([row, cells], index) => ({ name: row, index, scores: [cells[column]] })).filter(({ scores }) => scores[0] !== null),
}));
