// @ts-check
// The shaded texts of Mistakes. The first few come with the data, and the rest as they scroll into view.

import { el, replace } from "../frame/dom.js";
import { marked } from "./parts.js";
import { shaded } from "./shaded.js";

/** @import { Page } from "../frame/page.js" */
/** @import { Why } from "./shaded.js" */

const EXPLAINED = ["classification", "regression", "choice"];

export class Reasons {
  way = "";
  model = ""; // what tells one trained model from another
  /** @type {Record<string, Why | null>} by item */ known = {};
  /** @type {Set<HTMLElement>} */ waiting = new Set();
  isAsking = false;
  sight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) this.waiting[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
    this.askInTurn();
  });

  /** @param {Page} page */
  constructor(page) { this.page = page; }

  /** Begin a new list, of this model's answers. @param {string} way @param {{ why: Record<string, Why | null> }} outcome */
  follow(way, { why }) {
    const model = JSON.stringify([way, why, this.page.settings.seed]);
    if (model !== this.model) [this.model, this.way, this.known] = [model, way, { ...why }];
    this.sight.disconnect();
    this.waiting.clear();
  }

  /** @param {number} item */
  cell(item) {
    const { live, data, kernel } = this.page;
    const cell = this.fill(el("td", { "data-item": item }), item);
    if (!(item in this.known) && live && !kernel.status.recorded && EXPLAINED.includes(data.task.kind)) this.sight.observe(cell);
    return cell;
  }

  /** @param {HTMLElement} cell @param {number} item */
  fill(cell, item) {
    const why = this.known[item];
    return replace(cell, why ? shaded(this.page, why, { also: { tab: "try" } }) : marked(this.page.data.items.texts[item]));
  }

  async askInTurn() {
    if (this.isAsking) return;
    this.isAsking = true;
    for (const cell of this.waiting) {
      const [item, known] = [Number(cell.dataset.item), this.known];
      this.waiting.delete(cell);
      this.sight.unobserve(cell);
      cell.classList.add("asking");
      try {
        if (!(item in known)) known[item] = await this.page.ask("why", { way: this.way, item });
        if (known === this.known) this.fill(cell, item);
      } catch { /* Another race has begun, and its list will replace this one. */ }
      cell.classList.remove("asking");
    }
    this.isAsking = false;
  }
}
