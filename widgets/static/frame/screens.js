// @ts-check
// A view's screens, of which one is open: their tabs, and the open one's own controls and picture.

import { segments } from "./controls.js";
import { el, replace } from "./dom.js";

/** @import { Page } from "./page.js" */
/** @typedef {{ controls?: Node[], root: Element, draw(data: any): void, table(data: any): unknown[][], stop?(): void }} Screen */

export class Screens {
  own = el("div", { class: "lab-row own" });
  name = ""; // of the open screen

  /**
   * @param {Page} page
   * @param {[name: string, title: string, make: (page: Page) => Screen][]} listed
   * @param {{ wanted?: () => string, onOpen?: (name: string) => void }} options
   */
  constructor(page, listed, { wanted = () => page.settings.tab, onOpen } = {}) {
    this.page = page;
    this.all = Object.fromEntries(listed.map(([name, , make]) => [name, make(page)]));
    this.tabs = segments(page, "tab", "Screen", listed.map(([name, title]) => [name, title]));
    page.watch(() => {
      const [name] = listed.find(([each]) => each === wanted()) ?? listed[0];
      if (name === this.name) return;
      this.stop();
      this.name = name;
      replace(this.own, this.open.controls);
      onOpen?.(name);
    });
  }

  get open() { return this.all[this.name]; }

  stop = () => this.open?.stop?.();

  /** Data with an `explanation` has no picture. @param {any} data */
  draw(data) {
    const { page, open } = this;
    page.tip();
    page.credit("");
    if (data.explanation) {
      page.notice("");
      replace(page.body, el("div", { class: "lab-panel screen" }, el("p", { class: "lab-explanation" }, data.explanation)));
      return;
    }
    if (!open.root.parentNode) replace(page.body, open.root);
    open.draw(data);
  }

  /** @param {any} data */
  table(data) { return data.explanation ? [["note"], [data.explanation]] : this.open.table(data); }
}
