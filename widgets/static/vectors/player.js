// Play, Step, Start over and the scrubber. While it plays, the step is kept here; it becomes a
// setting when the playing stops, so that the address is not rewritten for every frame.

import { button, labelled, slider } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { count } from "../frame/numbers.js";

const SPEEDS = [1, 3, 15, 80, 250, 800]; // steps a second

export class Player {
  constructor(page, onMove) {
    Object.assign(this, { page, onMove, length: 1 });
    this.button = button("▶ Play", () => (this.playing ? this.pause() : this.play()), { class: "lab-primary play" });
    this.back = button("Back", () => this.go(this.step - 1));
    this.next = button("Step", () => this.go(this.step + 1));
    this.range = el("input", {
      type: "range",
      min: 0,
      "aria-label": "Step number",
      oninput: () => this.go(this.range.valueAsNumber),
    });
    this.shown = el("output");
    const scrubber = labelled("", this.range, this.shown);
    scrubber.classList.add("lab-slider", "scrubber");
    const speed = slider(page, "speed", "Speed", {
      max: SPEEDS.length - 1,
      format: (notch) => `${SPEEDS[notch]} a second`,
    });
    speed.classList.add("speed");
    this.root = el(
      "div",
      { class: "lab-row player" },
      this.button,
      this.next,
      this.back,
      button("Start over", () => this.go(0)),
      scrubber,
      speed,
    );
  }

  get step() {
    return Math.min(Math.floor(this.playing ? this.position : this.page.settings.step), this.length - 1);
  }

  go(step) {
    this.halt();
    this.page.set({ step: Math.max(0, Math.min(step, this.length - 1)) });
    this.onMove();
  }

  pause() {
    if (this.playing) this.go(this.step);
  }

  halt() {
    cancelAnimationFrame(this.frame);
    this.playing = false;
    this.button.textContent = "▶ Play";
  }

  play() {
    this.position = this.step < this.length - 1 ? this.step : 0;
    this.playing = true;
    this.button.textContent = "❚❚ Pause";
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      this.position += (SPEEDS[this.page.settings.speed] * Math.min(now - before, 250)) / 1000;
      before = now;
      if (this.position >= this.length - 1) return this.pause();
      this.frame = requestAnimationFrame(advance);
      this.onMove();
    };
    advance();
  }

  show() {
    this.range.max = this.length - 1;
    this.range.value = this.step;
    this.shown.textContent = `${count(this.step + 1)} of ${count(this.length)}`;
  }
}
