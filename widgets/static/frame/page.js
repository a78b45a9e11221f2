// @ts-check
// The frame around every view. A view's `create(page)` fills `page.controls` and `page.body`, and
// returns a `View`. For its type, write: @import { Page } from "../frame/page.js"

import { claimAddress } from "./address.js";
import { button } from "./controls.js";
import { el, replace, setText } from "./dom.js";
import { deliver } from "./figure.js";
import { Footer } from "./footer.js";
import { Kernel } from "./kernel.js";
import { keepKeyInView, notebookIsDark, observeNotebookTheme } from "./notebook.js";
import { count } from "./numbers.js";
import { saveMenu } from "./save.js";
import { liveModel } from "./starting.js";

/** @import { Loss, Model, Settings } from "./kernel.js" */
/**
 * @typedef {object} View
 * @property {() => void} draw is called whenever the data, settings, size or theme change
 * @property {() => unknown[][]} [table] the rows of the CSV file, its header first
 * @property {() => void} [reset]
 * @property {() => void} [close]
 * @typedef {object} Surroundings
 * @property {(place: { model: Model, el: HTMLElement, tour?: Page }) => Promise<() => void>} render draws another view
 * @property {Page} [tour] the page of the tour at which this is a stop
 */

const LOSSES = {
  ended: "This page's Python has stopped.",
  unreachable: "The server does not answer. Trying again…",
  unstarted: "Python did not start. The server's terminal may say why.",
};
const FADE_AFTER_MS = 700; // quick work ends sooner
const DARK_SCHEME = matchMedia("(prefers-color-scheme: dark)");
/** @type {(a: unknown, b: unknown) => boolean} */
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Page {
  /** @type {HTMLElement} */ controls = el("div", { class: "lab-controls" });
  /** @type {HTMLElement} */ body = el("div", { class: "lab-body" });
  noticeLine = el("p", { class: "lab-notice" });
  errorLine = el("p", { class: "lab-error", role: "alert", hidden: true });
  weakLine = el("span", { class: "lab-weak" });
  tipBox = el("div", { class: "lab-tip lab-unsaved", hidden: true });
  themeButton = button("", () => (this.tour ?? this).set({ theme: this.root.dataset.theme === "dark" ? "light" : "dark" }));
  reloadButton = button("Reload", () => location.reload(), { title: "Your settings are kept" });
  offerButton = button("", () => this.kernel.tell("stand-in"), { title: "It comes with the package, and knows far less" });
  /** @type {(() => void)[]} */ watchers = [];
  /** @type {string | null} */ complaint = null;
  /** @type {unknown} the data of the last drawing */ drawn = null;
  /** @type {unknown} the settings, theme and size of the last drawing */ look = null;
  recordedBy = ""; // the command that made the picture, where it is not drawn from `data`
  holds = 0; // parts of the drawing that are under way
  knownEm = 0;
  fading = 0; // a timer
  closing = new AbortController();

  /** @param {Model} model @param {HTMLElement} host @param {(page: Page) => View} create @param {Surroundings} surroundings */
  constructor(model, host, create, { render, tour }) {
    this.spec = model.get("spec");
    /** @type {import("./figure.js").Figure | undefined} what `export` wants of this page */
    this.figure = this.spec.figure;
    this.kernel = new Kernel(model, () => this.refresh());
    this.live = this.kernel.live;
    this.render = render;
    this.tour = tour;
    this.address = tour ? null : claimAddress(this.spec.name);
    this.footer = new Footer(this);
    /** @type {HTMLElement} */
    this.root = host.appendChild(this.build());
    this.view = create(this);
    if (!tour && !this.address) this.root.addEventListener("keydown", keepKeyInView);
    this.restore();
    this.refresh();
    this.followSurroundings();
  }

  followSurroundings() {
    const [refresh, { signal }] = [() => this.refresh(), this.closing];
    const [resizes, themes] = [new ResizeObserver(refresh), new MutationObserver(refresh)];
    resizes.observe(this.body);
    observeNotebookTheme(themes);
    if (this.tour) themes.observe(this.tour.root, { attributeFilter: ["data-theme"] });
    for (const observer of [resizes, themes]) signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("hashchange", () => this.restore(), { signal });
    DARK_SCHEME.addEventListener("change", refresh, { signal });
  }

  get settings() { return this.kernel.settings; }
  /** @returns {any} */
  get data() { return this.kernel.data; }
  get failed() { return Boolean(this.complaint ?? this.kernel.status.error); }
  get working() { return this.kernel.waiting || this.kernel.status.state === "busy"; }

  /** Whether the controls show other settings than those that made the picture. */
  get stale() { return Boolean(this.drawn && (this.kernel.status.stale || this.kernel.awaited)); }

  /** The size of the view's type in pixels. It grows with the screen. */
  get em() { return this.knownEm ||= parseFloat(getComputedStyle(this.root).fontSize); }

  /** A theme colour such as "ink" or "c0", for canvases and plotly. @param {string} name */
  colour(name) { return getComputedStyle(this.root).getPropertyValue(`--lab-${name}`).trim(); }

  /** Whether a control for this setting can work: a saved page has only the local ones. @param {string} name */
  canSet(name) { return this.live || this.kernel.local.has(name); }

  /** Change settings. With `again`, Python works afresh even if nothing has changed. @param {Settings} changes */
  set(changes, { again = false } = {}) {
    this.complaint = this.overLimit(changes);
    if (!this.complaint) this.kernel.set(changes, again);
    this.refresh();
    return !this.complaint;
  }

  /** @param {Settings} changes */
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

  /** @type {Kernel["ask"]} */
  ask(name, question, options) { return this.kernel.ask(name, question, options); }

  /** Show one plain sentence as an error. The picture stays. @param {string} sentence */
  complain(sentence) {
    this.complaint = sentence;
    this.refresh();
  }

  /** The line under the question, on what to notice. @param {string} sentence */
  notice(sentence, { urgent = false } = {}) {
    this.noticeLine.title = setText(this.noticeLine, sentence);
    this.noticeLine.classList.toggle("lab-urgent", urgent);
  }

  /** Where the examples come from, for the foot of the view. @param {string} sentence */
  credit(sentence) { this.footer.credit.title = setText(this.footer.credit, sentence); }

  /** Call `watcher` before each drawing, to bring a control up to date. @param {() => void} watcher */
  watch(watcher) { this.watchers.push(watcher); }

  /** Call `listener` whenever the user comes back from another tab or window. @param {() => void} listener */
  whenInFront(listener) { addEventListener("focus", listener, { signal: this.closing.signal }); }

  /** The view stays "busy" until this promise, a part of the drawing, is settled. @param {Promise<any>} promise */
  until(promise) {
    this.holds++;
    this.showStatus();
    return promise.catch((error) => { this.complaint = error.message; }).finally(() => {
      this.holds--;
      this.showStatus();
    });
  }

  /**
   * Show a tip beside a pointer event, or hide it when there is no content.
   * @param {{ clientX: number, clientY: number } | null} [event] @param {...any} content
   */
  tip(event, ...content) {
    this.tipBox.hidden = !content.length;
    if (!event || !content.length) return;
    replace(this.tipBox, content);
    const [frame, box] = [this.root, this.tipBox].map((node) => node.getBoundingClientRect());
    const [x, y] = [event.clientX - frame.left, event.clientY - frame.top];
    this.tipBox.style.left = `${Math.max(4, Math.min(x + 14, frame.width - box.width - 4))}px`;
    this.tipBox.style.top = `${y + 18 + box.height > frame.height ? y - box.height - 12 : y + 18}px`;
  }

  build() {
    const home = document.body.dataset.labHome;
    return el(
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
      this.footer.root,
      this.tipBox,
    );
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
      this.knownEm = 0; // measured once a drawing: asking in the middle of one forces a layout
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
    const hostIsDark = this.address ? DARK_SCHEME.matches : notebookIsDark();
    const { theme } = this.tour?.root.dataset ?? this.settings;
    const shown = theme === "auto" ? (hostIsDark ? "dark" : "light") : theme;
    if (this.root.dataset.theme !== shown) this.root.dataset.theme = shown;
    setText(this.themeButton, this.root.dataset.theme === "dark" ? "Light" : "Dark");
  }

  showStatus() {
    const { status, waiting } = this.kernel;
    const lost = this.tour ? null : this.kernel.lost; // a tour speaks for its stops
    const error = lost ? this.wayBack(lost) : this.complaint ?? (waiting ? null : status.error);
    const busy = this.working || this.holds > 0 || (this.data && !this.drawn);
    this.root.dataset.labState = error ? "error" : busy ? "busy" : "ready";
    this.root.classList.toggle("lab-empty", !this.drawn);
    this.fadeIfStale();
    this.errorLine.hidden = !error;
    const offer = error === status.error && status.offer;
    this.errorLine.classList.toggle("lab-waiting", Boolean(offer));
    this.offerButton.textContent = `Use ${offer} for now (weak)`;
    if (!offer || this.errorLine.firstChild?.textContent !== error) replace(this.errorLine, error, offer && this.offerButton);
    const mini = this.data?.models?.length <= 2 && this.data.models.find((/** @type {any} */ { name }) => this.spec.weak.includes(name));
    this.weakLine.hidden = !mini;
    this.weakLine.textContent = mini ? `${mini.label} is small and weak` : "";
    this.footer.show();
    if (this.drawn && !busy && !this.announced) {
      this.announced = true;
      this.kernel.tell("shown"); // the model may load now: the first picture no longer competes
    }
  }

  /** A delay in the style sheet would repaint the view at once, on cores that the work needs. */
  fadeIfStale() {
    if (this.stale) {
      this.fading ||= setTimeout(() => this.root.classList.add("lab-stale"), FADE_AFTER_MS);
      return;
    }
    clearTimeout(this.fading);
    this.fading = 0;
    this.root.classList.toggle("lab-stale", false);
  }

  /** @param {Loss} lost */
  wayBack(lost) {
    if (this.address) return [LOSSES[lost], this.reloadButton];
    return lost === "ended" ? "The kernel has stopped: run the notebook's cells again." : LOSSES[lost];
  }

  close() {
    this.view.close?.();
    this.closing.abort();
    this.kernel.close();
    this.footer.close();
    this.address?.release();
  }
}

/** @type {(...parts: ConstructorParameters<typeof Page>) => () => void} */
export function mount(model, host, create, surroundings) {
  const page = new Page(model, host, create, surroundings);
  if (page.figure) deliver(page, page.figure);
  if (model.queue) {
    liveModel(host).then((live) => {
      if (live) page.kernel.attach(live);
      else page.kernel.lose("unstarted");
      page.refresh();
    });
  }
  return () => page.close();
}
