// The Train screen: the probe sentence, the loss, and the batch, all at the step that is shown.

import { boxIn, explain, panel, textBox } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { keepingFocus } from "../frame/keyed.js";
import { count } from "../frame/numbers.js";
import { drawBatch } from "./batch.js";
import { drawGuesses, drawNeighbours, Heads } from "./details.js";
import { LossChart } from "./loss.js";
import { runCredit, runNotice } from "./notices.js";
import { shownSnapshot, shownToken } from "./parts.js";
import { drawStrip } from "./strip.js";

const GUESSED_FROM = {
  next: "from those before it",
  previous: "from those after it",
  masked: "under a mask",
  leaking: "with the answer in plain sight",
  window: "from the words around it",
};

export class TrainTab {
  constructor(page) {
    this.page = page;
    const names = ["probe", "loss", "guesses", "heads", "neighbours", "batch"];
    const panels = (this.panels = Object.fromEntries(names.map((name) => [name, panel(`${name}-panel`)])));
    panels.probe.title.replaceWith(textBox(page, "probe", "Probe", { also: () => ({ token: -1 }) }));
    this.strip = boxIn(panels.probe, "strip");
    this.batch = boxIn(panels.batch, "batch", { tabindex: 0, role: "group", "aria-label": "The batch" });
    this.loss = new LossChart(page, panels.loss);
    this.heads = new Heads(page, panels.heads);
    this.root = el("div", { class: "train" }, Object.values(panels).map(({ root }) => root));
  }

  draw() {
    const { page, panels } = this;
    const { run } = page.data;
    const { probe } = run;
    const at = shownSnapshot(page);
    const token = probe ? shownToken(probe, page.settings.token) : -1;
    // Measured before anything is changed, so that the browser lays the page out only once.
    const [strip, loss, heads] = ["probe", "loss", "heads"].map((name) => {
      const { clientWidth: width, clientHeight: height } = panels[name].content;
      return { width, height, em: page.em };
    });

    page.notice(...runNotice(run, at));
    page.credit(runCredit(run));
    panels.probe.aside.textContent = probe
      ? `each token guessed ${GUESSED_FROM[probe.manner]}: its chance over time, and the top guess`
      : "";
    keepingFocus(this.strip, () => {
      if (probe) drawStrip(page, this.strip, strip, { at, token });
      else explain(this.strip, run.problem);
    });
    this.loss.draw(loss, run.snapshots[at]);
    drawGuesses(panels.guesses, probe, at, token);
    drawNeighbours(panels.neighbours, probe, at, token);
    this.heads.draw(heads, probe, at);
    panels.batch.title.textContent = run.snapshots[at] ? `Batch ${count(run.snapshots[at])}` : "The first batch";
    drawBatch(this.batch, panels.batch.aside, run.batches[at], run.batchRows);
  }

  table() {
    const { training, heldOut, hidden, snapshots, probe } = this.page.data.run;
    const curve = (name, { step }, values) => step.map((each, index) => [name, each, "", "", values[index], ""]);
    const chances = snapshots.flatMap((step, at) => (probe?.tokens ?? []).flatMap((token, place) => {
      const right = probe.right.at(at, place);
      const best = probe.words[probe.guesses.at(at, place, 0)];
      return Number.isNaN(right) ? [] : [["probability", step, place, token, right, best]];
    }));
    return [
      ["measure", "step", "position", "token", "value", "top guess"],
      ...curve("training loss", training, training.loss),
      ...curve("learning rate", training, training.rate),
      ...curve("held-out loss", heldOut, heldOut.loss),
      ...curve("hidden-word loss", hidden, hidden.loss),
      ...chances,
    ];
  }
}
