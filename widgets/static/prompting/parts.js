// Controls and small pictures that the screens share.

import { labelled, needsModel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { onArrows } from "../frame/keyed.js";
import { count, percent } from "../frame/numbers.js";
import { SURPRISE_STEPS, shown, surprise } from "./format.js";

/** A menu of [name, settings]. It shows the one whose `keys` are in force, or else "your own". */
export function presetMenu(page, label, presets, keys, also = {}) {
  const menu = el("select",
    { "aria-label": label, onchange: () => page.set({ ...presets[menu.selectedIndex][1], ...also }) },
    presets.map(([name]) => el("option", {}, name)), el("option", { disabled: true }, "your own"));
  page.watch(() => {
    const found = presets.findIndex(([, preset]) => keys.every((key) => preset[key] === page.settings[key]));
    menu.selectedIndex = found < 0 ? presets.length : found;
  });
  return needsModel(page, labelled(label, menu), keys[0]);
}

export function surpriseKey() {
  return el("span", { class: "scale", title: "Surprisal is −log₂ of the probability: each bit halves it" },
    "surprisal", SURPRISE_STEPS.map((bits) => el("i", { style: surprise(bits) }, bits)), "bits");
}

/** Arrow keys move the selection within `host`, which is one stop for the Tab key. */
export function arrowKeys(host, label, move) {
  host.tabIndex = 0;
  host.setAttribute("role", "group");
  host.setAttribute("aria-label", `${label}: use the arrow keys`);
  host.addEventListener("keydown", onArrows(move));
}

/** Scroll `host` alone, never the notebook around it, until `node` can be seen. */
export function reveal(host, node) {
  if (!node) return;
  const [outer, inner] = [host, node].map((each) => each.getBoundingClientRect());
  const beyond = (low, high) => Math.min(0, inner[low] - outer[low]) || Math.max(0, inner[high] - outer[high]);
  host.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

/**
 * The next-token distribution. Each row is { text, probability, chosen, chance, note }, where `chance` is
 * what sampling makes of the probability. `onPick(row)` makes the rows buttons.
 */
export function drawBars(host, rows, { rest, onPick }) {
  const sampled = rows.some(({ chance }) => chance != null);
  const largest = Math.max(...rows.flatMap(({ probability, chance }) => [probability, chance ?? 0]));
  const bar = (kind, value) => el("i", { class: kind, style: `width: ${(100 * value) / largest}%` });
  const line = (row) => el(onPick ? "button" : "div",
    {
      type: onPick && "button", class: `bar${row.chosen ? " chosen" : ""}${row.chance === 0 ? " cut" : ""}`,
      title: shown(row.text), ...(onPick && { onclick: () => onPick(row) }),
    },
    el("span", { class: "word" }, row.label ?? shown(row.text)),
    el("span", { class: "track" },
      bar(sampled ? "before" : "after", row.probability), sampled && bar("after", row.chance),
      row.note && el("small", {}, row.note)),
    el("span", { class: "value" }, percent(row.probability)),
    sampled && el("b", { class: "value" }, row.chance ? percent(row.chance) : "cut"));
  host.classList.toggle("sampled", sampled);
  replace(host, rows.map(line), el("small", { class: "rest" }, rest));
}

/** The rows for `top`, and one more for the token that was there if it is not among them. */
export function candidateRows(top, actual, chances = []) {
  const rows = top.map(([id, text, probability], rank) => (
    { text, probability, chance: chances[rank], chosen: id === actual?.id }));
  return !actual || rows.some(({ chosen }) => chosen) ? rows : [...rows.slice(0, -1), { ...actual, chosen: true }];
}

export function restOf(rows, vocabulary) {
  const left = Math.max(0, 1 - rows.reduce((sum, { probability }) => sum + probability, 0));
  return `The other ${count(vocabulary - rows.length)} tokens share ${percent(left)}`;
}

/** The end of a long text, for a heading. */
export function ending(text, most = 34) {
  const letters = [...text.trim().replace(/\s+/g, " ")];
  return letters.length > most ? `…${letters.slice(-most).join("").replace(/^\S*\s/, "")}` : letters.join("");
}
