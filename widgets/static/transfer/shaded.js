// @ts-check
// A text whose words are shaded by their part in the answer. Clicking a word edits it.

import { el } from "../frame/dom.js";
import { fixed, signed } from "../frame/numbers.js";

/** @import { Page } from "../frame/page.js" */
/**
 * @typedef {[part: number, start: number, end: number, score: number]} Word Places count code points.
 * @typedef {{ texts: string[], words: Word[], change: number, gap: number, isWhole: boolean }} Why
 */

const FAINTEST_SCALE = 0.5; // in log-odds, so that a model which hardly reacts is shaded faintly

/** Whether a word in `node` is being edited, so that redrawing would lose what is typed. @param {Element} node */
export const isEditing = (node) => Boolean(node.querySelector("input.edit"));

export const shadeLegend = () => [el("span", { class: "swatch for" }, "for the answer"), el("span", { class: "swatch against" }, "against it")];

/** How well the scores account for the answer. @param {Why} why @param {string} kind */
export const accounted = ({ change, gap }, kind) => `From a blank text, the words add ${signed(change, 1)}${kind === "regression" ? "" : " log-odds"}. Their scores miss that by ${fixed(gap)}.`;

/** @param {HTMLElement} word @param {string} typed @param {(edited: string) => void} onEdit */
function edit(word, typed, onEdit) {
  let isOver = false;
  const end = (/** @type {boolean} */ keeps) => {
    if (isOver) return;
    isOver = true;
    box.replaceWith(word);
    if (keeps && box.value.trim() !== typed) onEdit(box.value.trim());
  };
  const box = el("input", {
    type: "text", class: "edit", value: typed, size: typed.length + 3, spellcheck: "false", "aria-label": `In place of ${typed}`,
    onblur: () => end(true),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      end(event.key === "Enter");
      word.focus();
    },
  });
  word.replaceWith(box);
  box.select();
  box.focus();
}

/**
 * @param {Page} page @param {Why} why
 * @param {{ editable?: boolean, also?: object }} options `also` has further settings for an edit to change
 */
export function shaded(page, why, { editable = true, also = {} } = {}) {
  const { kind } = page.data.task;
  const scale = Math.max(kind === "regression" ? 1e-9 : FAINTEST_SCALE, ...why.words.map(([, , , score]) => Math.abs(score)));
  const canEdit = editable && page.live && why.isWhole && kind !== "choice";
  const letters = why.texts.map((text) => [...text]);
  const slice = (/** @type {number} */ part, /** @type {number} */ from, to = Infinity) => letters[part].slice(from, to).join("");

  /** @param {Word} word */
  function drawWord([part, start, end, score]) {
    const typed = slice(part, start, end);
    const tryEdit = (/** @type {string} */ edited) => {
      const [before, after] = [slice(part, 0, start), slice(part, end)];
      const texts = why.texts.with(part, edited ? before + edited + after : (before.trimEnd() + after).trim());
      page.set({ text: texts[0], pair: texts[1] ?? "", before: why.texts, ...also });
    };
    const node = el(canEdit ? "button" : "span", {
      type: canEdit && "button", class: `word ${score < 0 ? "against" : "for"}`, style: `--share: ${Math.round((55 * Math.abs(score)) / scale)}%`,
      "aria-label": canEdit && `${typed}, ${signed(score)}. Edit it`, "data-score": score,
      onclick: () => canEdit && edit(node, typed, tryEdit),
      onpointermove: (/** @type {PointerEvent} */ event) => page.tip(event, el("b", {}, signed(score)), canEdit && " · click to edit"),
      onpointerleave: () => page.tip(),
    }, typed);
    return node;
  }

  return el("span", { class: "shaded" }, why.texts.map((_, part) => {
    const words = why.words.filter(([own]) => own === part);
    const gaps = [0, ...words.map(([, , end]) => end)].map((end, place) => slice(part, end, words[place]?.[1]));
    return [part > 0 && el("span", { class: "between" }, " ‖ "), gaps[0], words.map((word, place) => [drawWord(word), gaps[place + 1]])];
  }), !why.isWhole && "…");
}
