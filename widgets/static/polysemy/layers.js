// The layer slider and its play button. `shown` glides towards the chosen layer, in the browser.

import { button, slider } from "../frame/controls.js";

const GLIDE_MS = 110;
const PLAY_MS_PER_LAYER = 800;

export class Layers {
  constructor(page, onMove) {
    Object.assign(this, { page, onMove });
    this.button = button("▶ Play", () => this.play(!this.playing), { class: "lab-primary play" });
    this.slider = slider(page, "layer", "Layer", { max: () => this.top, format: (layer) => `${layer} of ${this.top}` });
    this.slider.addEventListener("input", () => this.play(false));
  }

  get top() { return Math.max(0, ...(this.page.data?.models ?? []).map(({ layers = 1 }) => layers - 1)); }
  get chosen() { return Math.min(this.page.settings.layer, this.top); }

  /** Where a model with another number of layers is: at the same share of its depth. */
  shownIn({ layers }) {
    const [below, above] = [Math.floor, Math.ceil].map((whole) => Math.round((whole(this.shown) * (layers - 1)) / (this.top || 1)));
    return below + (this.shown % 1) * (above - below);
  }

  choose(layer, { layers }) {
    this.play(false);
    if (layers > 1) this.page.set({ layer: Math.round((layer * this.top) / (layers - 1)) });
  }

  play(on) {
    clearInterval(this.playing);
    this.playing = on && setInterval(() => this.step(), PLAY_MS_PER_LAYER);
    this.button.textContent = on ? "❚❚ Pause" : "▶ Play";
    if (!on) return;
    if (this.chosen < this.top) return this.step();
    this.shown = 0;
    this.page.set({ layer: 0 });
  }

  step() {
    this.page.set({ layer: this.chosen + 1 });
    if (this.chosen >= this.top) this.play(false);
  }

  follow() {
    this.button.disabled = this.top === 0;
    const still = this.shown === undefined || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.shown = still ? this.chosen : Math.min(this.shown, this.top);
    if (this.frame || this.shown === this.chosen) return;
    let before = performance.now();
    const glide = () => {
      const [now, gap] = [performance.now(), this.chosen - this.shown];
      const ease = 1 - Math.exp((before - now) / (this.playing ? 1.6 * GLIDE_MS : GLIDE_MS));
      before = now;
      this.shown = Math.abs(gap) < 0.01 ? this.chosen : this.shown + gap * ease;
      this.frame = this.shown !== this.chosen && requestAnimationFrame(glide);
      this.onMove();
    };
    this.frame = requestAnimationFrame(glide);
  }

  close() {
    clearInterval(this.playing);
    cancelAnimationFrame(this.frame);
  }
}
