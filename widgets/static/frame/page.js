// The frame around every view. A view's `create(page)` fills `page.controls` and `page.body`, and
// returns { draw(), table() }. `draw` is called whenever the data, settings, size or theme change;
// `table` gives the rows of the CSV file, its header first.

import { claimAddress } from "./address.js";
import { button } from "./controls.js";
import { el, replace } from "./dom.js";
import { DownloadLine } from "./download.js";
import { Kernel } from "./kernel.js";
import { count } from "./numbers.js";
import { saveMenu } from "./save.js";
import { liveModel } from "./starting.js";
import { WorkLine } from "./work.js";

const LOSSES = {
  ended: "This page's Python has stopped.",
  unreachable: "The server does not answer. Trying again…",
  unstarted: "Python did not start. The server's terminal may say why.",
};
const DARK_SCHEME = matchMedia("(prefers-color-scheme: dark)");
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

class Page {
  constructor(model, host, create) {
    this.spec = model.get("spec");
    this.kernel = new Kernel(model, () => this.refresh());
    this.live = this.kernel.live;
    this.host = host;
    this.tour = host.labTour; // the page of the tour at which this is a stop
    this.address = this.tour ? null : claimAddress(this.spec.name);
    this.watchers = [];
    this.holds = 0;
    this.closing = new AbortController();
    this.build(host);
    this.view = create(this);
    this.restore();
    this.refresh();
    this.resizes = new ResizeObserver(() => this.refresh());
    this.resizes.observe(this.body);
    this.themes = new MutationObserver(() => this.refresh());
    this.themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    if (this.tour) this.themes.observe(this.tour.root, { attributeFilter: ["data-theme"] });
    this.onAddress = () => this.restore();
    addEventListener("hashchange", this.onAddress);
    this.onScheme = () => this.refresh();
    DARK_SCHEME.addEventListener("change", this.onScheme);
  }

  get settings() { return this.kernel.settings; }
  get data() { return this.kernel.data; }
  get failed() { return Boolean(this.complaint ?? this.kernel.status.error); }
  get working() { return this.kernel.waiting || this.kernel.status.state === "busy"; }

  /** Whether the controls show other settings than those that made the picture. */
  get stale() { return Boolean(this.drawn && (this.kernel.status.stale || this.kernel.awaited)); }

  /** The size of the view's type in pixels. It grows with the screen. */
  get em() { return this.knownEm ||= parseFloat(getComputedStyle(this.root).fontSize); }

  /** A theme colour such as "ink" or "c0", for canvases and plotly. */
  colour(name) { return getComputedStyle(this.root).getPropertyValue(`--lab-${name}`).trim(); }

  /** Whether a control for this setting can work: a saved page has only the local ones. */
  canSet(name) { return this.live || this.kernel.local.has(name); }

  /** Change settings. With `again`, Python works afresh even if nothing has changed. */
  set(changes, { again = false } = {}) {
    this.complaint = this.overLimit(changes);
    if (!this.complaint) this.kernel.set(changes, again);
    this.refresh();
    return !this.complaint;
  }

  overLimit(changes) {
    for (const [name, value] of Object.entries(changes)) {
      const [called, longest] = this.spec.limits[name] ?? [];
      for (const text of [value].flat()) {
        if (typeof text !== "string") continue;
        if (text.length > longest && [...text].length > longest) {
          const [has, most] = [[...text].length, longest].map(count);
          return `The ${called} has ${has} characters: shorten it to ${most} or fewer.`;
        }
        if (!text.isWellFormed()) return `The ${called} holds a damaged character: type it again.`;
      }
    }
    return null;
  }

  ask(name, question, options) { return this.kernel.ask(name, question, options); }

  /** Show one plain sentence as an error. The picture stays. */
  complain(sentence) {
    this.complaint = sentence;
    this.refresh();
  }

  /** The line under the question, on what to notice. */
  notice(sentence, { urgent = false } = {}) {
    this.noticeLine.textContent = this.noticeLine.title = sentence;
    this.noticeLine.classList.toggle("lab-urgent", urgent);
  }

  /** Where the examples come from, for the foot of the view. */
  credit(sentence) { this.creditLine.textContent = this.creditLine.title = sentence; }

  /** Call `watcher` before each drawing, to bring a control up to date. */
  watch(watcher) { this.watchers.push(watcher); }

  /** Call `listener` whenever the user comes back from another tab or window. */
  whenInFront(listener) { addEventListener("focus", listener, { signal: this.closing.signal }); }

  /** The view stays "busy" until this promise, a part of the drawing, is settled. */
  until(promise) {
    this.holds++;
    this.showStatus();
    return promise.catch((error) => { this.complaint = error.message; }).finally(() => {
      this.holds--;
      this.showStatus();
    });
  }

  /** Show a tip beside a pointer event, or hide it when there is no content. */
  tip(event, ...content) {
    this.tipBox.hidden = !content.length;
    if (!content.length) return;
    replace(this.tipBox, content);
    const [frame, box] = [this.root, this.tipBox].map((node) => node.getBoundingClientRect());
    const [x, y] = [event.clientX - frame.left, event.clientY - frame.top];
    this.tipBox.style.left = `${Math.max(4, Math.min(x + 14, frame.width - box.width - 4))}px`;
    this.tipBox.style.top = `${y + 18 + box.height > frame.height ? y - box.height - 12 : y + 18}px`;
  }

  build(host) {
    const flipTheme = () => (this.tour ?? this).set({ theme: this.root.dataset.theme === "dark" ? "light" : "dark" });
    const home = document.body.dataset.labHome;
    this.themeButton = button("", flipTheme);
    this.reloadButton = button("Reload", () => location.reload(), { title: "Your settings are kept" });
    this.noticeLine = el("p", { class: "lab-notice" });
    this.errorLine = el("p", { class: "lab-error", role: "alert", hidden: true });
    this.sourceLine = el("span", { class: "lab-source" });
    this.creditLine = el("span", { class: "lab-credit" });
    this.wordLine = el("span", { class: "lab-words lab-urgent" });
    this.weakLine = el("span", { class: "lab-weak" });
    this.offerButton = button("", () => this.kernel.tell("stand-in"), { title: "It comes with the package, and knows far less" });
    this.download = this.live && new DownloadLine({
      server: home,
      view: {
        absent: () => this.kernel.status.absent ?? [],
        look: () => this.kernel.model.queue || this.kernel.lost || this.kernel.tell("look"),
        download: (progress, signal) => this.ask("download", null, { progress, signal }),
      },
    });
    this.work = new WorkLine(() => this.kernel.tell("stop"));
    this.controls = el("div", { class: "lab-controls" });
    this.body = el("div", { class: "lab-body" });
    this.tipBox = el("div", { class: "lab-tip lab-unsaved", hidden: true });
    this.root = el(
      "section",
      {
        class: `lab-view lab-${this.spec.name}`,
        "aria-label": this.spec.title,
        "data-lab-state": "busy",
        "data-lm-suppress-shortcuts": true, // keys typed here are not JupyterLab's commands
        onpointerleave: () => this.tip(),
      },
      el("header", {},
        el("h1", {}, this.spec.question),
        el("nav", { class: "lab-unsaved", "aria-label": `${this.spec.title} actions` },
          this.weakLine,
          home && !this.tour && el("a", { href: home + location.search }, "All apps"),
          saveMenu(this),
          button("Reset", () => this.reset(), { title: "Go back to the opening example" }),
          this.themeButton),
        el("div", { class: "lab-lines" }, this.noticeLine, this.errorLine)),
      this.controls,
      this.body,
      el("footer", {}, this.sourceLine, this.creditLine, this.wordLine, this.download.root, this.work.root),
      this.tipBox,
    );
    host.append(this.root);
  }

  reset() {
    this.view.reset?.();
    this.set({ ...this.spec.opening, theme: this.settings.theme }, { again: !this.data });
  }

  restore() {
    try {
      const stored = this.address?.read();
      if (stored) this.set(stored);
    } catch {
      this.complain("The settings in this link are damaged: copy the whole link, or press Reset.");
    }
  }

  refresh() {
    if (this.queued) return;
    this.queued = true;
    if (this.working) this.root.dataset.labState = "busy";
    queueMicrotask(() => {
      this.queued = false;
      this.knownEm = null; // measured once a drawing: asking in the middle of one forces a layout
      this.applyTheme();
      for (const watcher of this.watchers) watcher();
      const look = [this.settings, this.stale, this.root.dataset.theme, this.body.clientWidth, this.body.clientHeight];
      if (this.data && this.body.clientWidth && (this.data !== this.drawn || !same(look, this.look))) {
        [this.drawn, this.look] = [this.data, look];
        this.view.draw();
      }
      const untouched = same(this.settings, this.spec.opening);
      if (!this.working && !this.failed) this.address?.write(untouched ? null : this.settings);
      this.showStatus();
    });
  }

  applyTheme() {
    const hostIsDark = this.address
      ? DARK_SCHEME.matches
      : document.body.dataset.jpThemeLight === "false";
    const { theme } = this.tour?.root.dataset ?? this.settings;
    const shown = theme === "auto" ? (hostIsDark ? "dark" : "light") : theme;
    if (this.root.dataset.theme !== shown) this.root.dataset.theme = shown;
    this.themeButton.textContent = this.root.dataset.theme === "dark" ? "Light" : "Dark";
  }

  showStatus() {
    const { status, waiting } = this.kernel;
    const lost = !this.tour && this.kernel.lost; // a tour speaks for its stops
    const error = lost ? this.wayBack(lost) : this.complaint ?? (waiting ? null : status.error);
    const busy = this.working || this.holds > 0 || (this.data && !this.drawn);
    this.root.dataset.labState = error ? "error" : busy ? "busy" : "ready";
    this.root.classList.toggle("lab-empty", !this.drawn);
    this.root.classList.toggle("lab-stale", this.stale);
    this.errorLine.hidden = !error;
    const offer = error === status.error && status.offer;
    this.errorLine.classList.toggle("lab-waiting", Boolean(offer));
    this.offerButton.textContent = `Use ${offer} for now (weak)`;
    if (!offer || this.errorLine.firstChild?.textContent !== error) replace(this.errorLine, error, offer && this.offerButton);
    const doing = this.kernel.model.queue ? "Starting Python" : status.doing;
    this.work.show(this.kernel.lost ? null : doing, status.share);

    const devices = [...new Set((this.data?.models ?? []).map(({ device }) => device))].join(" and ");
    const how = status.recorded ? "Recorded by “make openings”" : this.live ? "Measured now" : "Saved page, measured";
    const greyed = this.live ? "" : " · greyed controls need the model"; // a touch screen has no tooltips
    const isChosen = this.spec.chosen.some((example) => Object.keys(example).every((name) => example[name] === this.settings[name]));
    const chosen = isChosen ? " · an example chosen because it works" : "";
    this.sourceLine.textContent = this.drawn && devices ? `${how} on ${devices}${chosen}${greyed}` : "";
    this.wordLine.textContent = this.wordLine.title = this.data?.wordNote ?? "";
    const mini = this.data?.models?.length <= 2 && this.data.models.find(({ name }) => this.spec.weak.includes(name));
    this.weakLine.hidden = !mini;
    this.weakLine.textContent = mini ? `${mini.label} is small and weak` : "";
    if (this.download) this.download.show();
    if (this.drawn && !busy && !this.announced) {
      this.announced = true;
      this.kernel.tell("shown"); // the model may load now: the first picture no longer competes
    }
  }

  wayBack(lost) {
    if (this.address) return [LOSSES[lost], this.reloadButton];
    return lost === "ended" ? "The kernel has stopped: run the notebook's cells again." : LOSSES[lost];
  }

  close() {
    this.view.close?.();
    this.closing.abort();
    this.kernel.close();
    this.work.show(null);
    if (this.download) this.download.close();
    this.resizes.disconnect();
    this.themes.disconnect();
    this.address?.release();
    removeEventListener("hashchange", this.onAddress);
    DARK_SCHEME.removeEventListener("change", this.onScheme);
  }
}

export function mount(model, host, create) {
  const page = new Page(model, host, create);
  if (model.queue) {
    liveModel().then((live) => {
      if (live) page.kernel.attach(live);
      else page.kernel.lose("unstarted");
      page.refresh();
    });
  }
  return () => page.close();
}
