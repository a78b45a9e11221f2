// The row under the picture: start, pause, step and stop, and the scrubber over the snapshots.

import { button, needsModel, sliderField } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { count } from "../frame/numbers.js";
import { showSnapshot, shownSnapshot } from "./parts.js";

const REPLAY_MS = 280;
const MAIN = { training: ["pause", "❚❚ Pause"], paused: ["resume", "▶ Resume"] };

export class Transport {
  constructor(page, runs) {
    Object.assign(this, { page, runs });
    this.main = button("", () => this.order(this.mainOrder[0]), { class: "lab-primary main" });
    this.resume = button("Resume", () => this.order("resume"));
    this.anew = button("Start anew", () => this.order("start"), { title: "Keep this run, and begin another with the settings above" });
    this.step = button("Step", () => this.order("step"), { title: "Learn from one batch, then pause" });
    this.stop = button("■ Stop", () => this.order("stop"), { title: "Save a checkpoint and put the run down" });
    this.again = button("", () => this.replay(!this.replaying), { class: "replay", title: "Play the snapshots in turn" });
    this.range = el("input", {
      type: "range", min: 0, step: 1, "aria-label": "Snapshot",
      oninput: () => {
        const index = this.range.valueAsNumber;
        this.replay(false);
        showSnapshot(page, index);
      },
    });
    this.shown = el("output");
    this.scrubber = el("div", { class: "scrubber" }, this.again, sliderField("Step", this.range, this.shown));
    this.save = button("Save run…", () => runs.open());
    const live = (...controls) => needsModel(page, el("div", { class: "group lab-unsaved" }, controls), "run");
    this.root = el("div", { class: "lab-row transport" },
      live(this.main, this.resume, this.step, this.stop, this.anew), this.scrubber,
      live(this.save, button("Runs…", () => runs.open())));
    page.watch(() => page.data && this.follow());
  }

  get mainOrder() { return MAIN[this.page.data.run.state] ?? ["start", "▶ Start"]; }

  async order(name) {
    const { page } = this;
    const begins = name === "start" || (name === "step" && page.data.run.state === "recorded");
    if (begins && (this.beginning || page.working)) return;
    this.replay(false);
    if (name !== "pause" && name !== "stop") page.set({ at: -1 });
    this.beginning = begins;
    const ordering = async () => {
      if (!begins || await this.runs.hasRoom(() => this.order(name))) await page.ask("order", name);
    };
    await page.until(ordering());
    this.beginning = false;
    page.refresh();
  }

  replay(on) {
    const { page } = this;
    clearInterval(this.replaying);
    this.replaying = on && setInterval(() => {
      showSnapshot(page, shownSnapshot(page) + 1);
      if (page.settings.at < 0) this.replay(false);
    }, REPLAY_MS);
    if (on && page.settings.at < 0) showSnapshot(page, 0);
    page.refresh();
  }

  follow() {
    const { page } = this;
    const { state, snapshots, steps, unnamed } = page.data.run;
    const index = shownSnapshot(page);
    const write = (node, text) => { if (node.textContent !== text) node.textContent = text; };
    write(this.main, this.mainOrder[1]);
    write(this.again, this.replaying ? "❚❚ Hold" : "↺ Replay");
    write(this.shown, `${count(snapshots[index])} of ${count(steps)}`);
    this.range.max = snapshots.length - 1;
    this.range.value = index;
    this.range.setAttribute("aria-valuetext", `step ${snapshots[index]}`);
    this.again.disabled = snapshots.length < 2;
    this.scrubber.classList.toggle("absent", page.settings.tab !== "train");
    this.resume.hidden = state !== "stopped";
    this.anew.hidden = state !== "paused";
    if (!page.live) return;
    this.step.disabled = !["recorded", "paused", "stopped"].includes(state);
    this.stop.disabled = !(state in MAIN || page.working);
    this.save.disabled = !unnamed;
  }
}
