// The footer's line on work in progress: what it is, how far it has come, and Stop.

import { button } from "./controls.js";
import { el } from "./dom.js";

const QUICK_MS = 400; // work that ends sooner shows no progress bar, which would only flicker

export class WorkLine {
  constructor(stop) {
    this.doing = el("span", { role: "status" });
    this.bar = el("progress", { "aria-label": "Progress" });
    this.clock = el("span", { class: "lab-clock" });
    this.root = el("span", { class: "lab-work lab-unsaved", hidden: true }, this.doing, this.bar, this.clock, button("Stop", stop));
  }

  /** Work of unknown length has no `share`. Its seconds are counted, to show that it goes on. */
  show(doing, share) {
    if (doing) this.timer ??= setTimeout(() => this.tick(performance.now()), QUICK_MS);
    else {
      clearTimeout(this.timer);
      [this.timer, this.root.hidden] = [null, true];
    }
    this.doing.textContent = doing ?? "";
    this.clock.hidden = share != null;
    if (share == null) this.bar.removeAttribute("value");
    else this.bar.value = share;
  }

  tick(since) {
    this.root.hidden = false;
    this.clock.textContent = `${Math.round((performance.now() - since) / 1000)} s`;
    this.timer = setTimeout(() => this.tick(since), 1000);
  }
}
