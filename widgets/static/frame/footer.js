// @ts-check
// The foot of a view: where its picture comes from, and the downloads and work in progress.

import { el, setText } from "./dom.js";
import { DownloadLine } from "./download.js";
import { WorkLine } from "./work.js";

/** @import { Page } from "./page.js" */

/** How and where the picture was measured. @param {Page} page */
function provenance({ data, drawn, figure, kernel, live, settings, spec, recordedBy }) {
  if (recordedBy) return `Recorded by “${recordedBy}”`;
  const devices = [...new Set(data?.models?.map((/** @type {any} */ model) => model.device))].join(" and ");
  if (!drawn || !devices) return "";
  const how = kernel.status.recorded ? "Recorded by “make openings”" : live ? "Measured now" : figure ? "Measured" : "Saved page, measured";
  const isShown = (/** @type {object} */ example) => Object.entries(example).every(([name, value]) => value === settings[name]);
  const chosen = spec.chosen.some(isShown) ? " · an example chosen because it works" : "";
  const greyed = live || figure ? "" : " · greyed controls need the model"; // a touch screen has no tooltips
  return `${how} on ${devices}${chosen}${greyed}`;
}

export class Footer {
  source = el("span", { class: "lab-source" });
  credit = el("span", { class: "lab-credit" });
  words = el("span", { class: "lab-words lab-urgent" });

  /** @param {Page} page */
  constructor(page) {
    const { kernel } = page;
    this.page = page;
    this.work = new WorkLine(() => kernel.tell("stop"));
    this.download = !kernel.live ? null : new DownloadLine({
      server: document.body.dataset.labHome,
      view: {
        absent: () => kernel.status.absent ?? [],
        look: () => kernel.model.queue || kernel.lost || kernel.tell("look"),
        download: (progress, signal) => kernel.ask("download", null, { progress, signal }),
      },
    });
    this.root = el("footer", {}, this.source, this.credit, this.words, this.download?.root, this.work.root);
  }

  show() {
    const { data, kernel } = this.page;
    const doing = kernel.model.queue ? "Starting Python" : kernel.status.doing;
    this.work.show(kernel.lost ? null : doing, kernel.status.share);
    setText(this.source, provenance(this.page));
    this.words.textContent = this.words.title = data?.wordNote ?? "";
    this.download?.show();
  }

  close() {
    this.work.show(null);
    this.download?.close();
  }
}
