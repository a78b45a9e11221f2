// @ts-check
// The labels in a source's preview, each of which can be dropped or merged into another.

import { button } from "./controls.js";
import { el, replace } from "./dom.js";
import { count } from "./numbers.js";

/**
 * @typedef {{ label: string, into: string }} Change `into` is empty for a label that is dropped
 * @typedef {object} Preview
 * @property {Record<string, number>} labels
 * @property {(Change & { count: number, is_new: boolean })[]} relabelled
 * @property {(Change & { why: string })[]} suspects
 */

const MOST_LISTED = 1000;
let lists = 0; // for the ids of their suggestions

export class LabelList {
  /**
   * @param {Preview} preview
   * @param {(choices: { drop: string[], merge: string[][] }) => void} choose
   */
  constructor(preview, choose) {
    this.preview = preview;
    this.choose = choose;
    this.names = el("datalist", { id: `lab-labels-${lists++}` });
  }

  /** @param {Change[]} changes */
  send(changes) {
    this.choose({
      drop: changes.filter(({ into }) => !into).map(({ label }) => label),
      merge: changes.filter(({ into }) => into).map(({ label, into }) => [label, into]),
    });
  }

  /** The labels that were merged into this one go with it. @param {string} label @param {string} into */
  change(label, into) {
    const { relabelled } = this.preview;
    const isInTheFile = !relabelled.some((each) => each.into === label && each.is_new);
    const moved = relabelled.map((each) => (each.into === label ? { ...each, into } : each));
    this.send([...moved, ...(isInTheFile ? [{ label, into }] : [])].filter((each) => each.label !== each.into));
  }

  /** A box for the other label's name, in place of a row's buttons. @param {string} label @param {HTMLElement} cell */
  askForName(label, cell) {
    const buttons = [...cell.children];
    const merge = () => box.value.trim() && this.change(label, box.value.trim());
    const box = el("input", {
      type: "text", list: this.names.id, placeholder: "a label or a new name", "aria-label": `Label to merge ${label} into`,
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
        event.preventDefault(); // or Escape would close the picker
        if (event.key === "Enter") merge();
        else replace(cell, buttons).firstChild.focus();
      },
    });
    replace(this.names, Object.keys(this.preview.labels).slice(0, MOST_LISTED).map((value) => el("option", { value })));
    replace(cell, box, button("Merge", merge, { "aria-label": `Merge ${label} now` }));
    box.focus();
  }

  /** @param {string} label @param {number} number @param {number} most */
  keptRow(label, number, most) {
    const cell = el("div", {},
      button("Merge…", () => this.askForName(label, cell), { "aria-label": `Merge ${label}` }),
      button("Drop", () => this.change(label, ""), { "aria-label": `Drop ${label}` }));
    return [el("span", { title: label }, label), el("i", { style: `width: ${(100 * number) / most}%` }), el("small", {}, count(number)), cell];
  }

  /** @param {Preview["relabelled"][number]} change */
  changedRow(change) {
    const { label, into } = change;
    const undo = () => this.send(this.preview.relabelled.filter((each) => each !== change));
    return [
      el("s", { title: label }, label), el("small", { title: into }, into ? `→ ${into}` : "dropped"), el("small", {}, count(change.count)),
      el("div", {}, button("Undo", undo, { "aria-label": `Undo the change of ${label}` })),
    ];
  }

  /** Null if there is nothing to list. */
  list() {
    const { labels, relabelled } = this.preview;
    const kept = Object.entries(labels).sort((a, b) => b[1] - a[1]);
    if (!kept.length && !relabelled.length) return null;
    const rows = [
      ...kept.slice(0, MOST_LISTED).map(([label, number]) => ({ label, number, cells: this.keptRow(label, number, kept[0][1]) })),
      ...relabelled.map((change) => ({ label: change.label, number: change.count, cells: this.changedRow(change) })),
    ].sort((a, b) => b.number - a.number || a.label.localeCompare(b.label));
    const title = kept.length > MOST_LISTED ? `The commonest of ${count(kept.length)} labels` : kept.length > 1 ? `${count(kept.length)} labels` : "Labels";
    return el("div", { class: "lab-label-list", role: "group", "aria-label": "Labels" },
      el("h3", {}, title),
      el("div", { class: "lab-balance" }, rows.map(({ label, cells }) => el("div", { "data-place": `label ${label}` }, cells))),
      this.names);
  }

  /** What may be a mistake, each with the button that mends it. */
  suspects() {
    return this.preview.suspects.map(({ label, into, why }) => el("p", { class: "lab-remark lab-suspect", "data-place": `label ${label}` },
      `${why}.`,
      button(into ? "Merge them" : "Drop it", () => this.change(label, into), { "aria-label": into ? `Merge them: ${label} into ${into}` : `Drop it: ${label}` })));
  }
}
