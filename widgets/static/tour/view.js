// @ts-check
// A tour: a cover that lists the stops, then each stop's view under its caption.

import { button } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { download } from "../frame/save.js";
import { onKey, TOUR_KEYS } from "./keys.js";
import { Stage } from "./stage.js";

/** @import { Page } from "../frame/page.js" */

const KEYS = "→ or a clicker: next · ←: back · F: full screen · B: blank · Home: this page";
const NO_STOPS = "This tour has no stops yet. In any app, choose Save, then “Add this to my tour”.";

/** @type {(page: Page) => { title: string, caption: string }[]} */
const stopsOf = (page) => page.data?.stops ?? [];
/** @param {Page} page */
const currentStop = (page) => Math.min(page.settings.stop, stopsOf(page).length);

/** What the keys and buttons do. @param {Page} page */
function actionsOf(page) {
  const { root } = page;
  const leaveControl = () => root.focus({ preventScroll: true });
  /** @param {number} stop */
  function go(stop) {
    leaveControl(); // first, so that a text which was being typed is sent to its own stop
    root.classList.remove("tour-blank");
    page.set({ stop: clamp(stop, 0, stopsOf(page).length) });
  }
  const present = () => (page.address ? document.documentElement : root).requestFullscreen?.().catch(() => {});
  return {
    go,
    next: () => go(currentStop(page) + 1),
    back: () => go(currentStop(page) - 1),
    first: () => go(0),
    last: () => go(Infinity),
    present,
    fullScreen: () => (document.fullscreenElement ? document.exitFullscreen() : present()),
    blank: () => root.classList.toggle("tour-blank"),
    leaveControl,
  };
}

/** @param {Page} page */
function saveButton(page) {
  async function save() {
    saver.disabled = true;
    try {
      const html = await page.ask("html", null, {
        progress: (_, share) => { saver.textContent = `Saving… ${percent(share ?? 0, { finest: 0 })}`; },
      });
      download(`${page.spec.title}.html`, new Blob([html], { type: "text/html" }));
    } finally {
      [saver.disabled, saver.textContent] = [false, "Save as one page"];
    }
  }
  const saver = button("Save as one page", () => page.until(save()), { title: "One HTML file, which needs no Python and no network" });
  return saver;
}

/** @param {Page} page @param {(stop: number) => void} go */
function coverOf(page, go) {
  const stops = stopsOf(page);
  const entries = stops.map(({ title, caption }, index) => el("li", {},
    button([el("b", {}, index + 1), el("small", {}, title), el("span", {}, caption)], () => go(index + 1), { title: caption })));
  const rows = stops.length > 14 ? Math.ceil(stops.length / 2) : Math.max(stops.length, 1);
  return el("div", { class: "tour-cover" },
    el("div", { class: "lab-panel" }, el("ol", { style: `--rows: ${rows}` }, stops.length ? entries : el("li", {}, NO_STOPS))),
    el("div", { class: "lab-row" },
      button("Begin", () => go(1), { class: "lab-primary" }), el("span", { class: "lab-wide" }, KEYS),
      page.root.querySelector("nav a"), page.live && saveButton(page), page.themeButton));
}

/**
 * A long caption shrinks to fit one line, and a longer one to fit two.
 * @param {HTMLElement} caption @param {number} em
 */
function fitCaption(caption, em) {
  caption.style.fontSize = "";
  for (let size = 2; caption.scrollHeight > (size > 1.65 ? 3.2 : 4) * em && size > 0.8;) {
    size -= 0.05;
    caption.style.fontSize = `${size}em`;
  }
}

/** @param {Page} page */
export function create(page) {
  const { root } = page;
  const actions = actionsOf(page);
  const cover = coverOf(page, actions.go);
  const stage = new Stage(page);
  stage.root.append(cover);
  page.body.append(stage.root);

  const back = button("‹", actions.back, { "aria-label": "Previous stop" });
  const next = button("›", actions.next, { "aria-label": "Next stop" });
  const place = button("", actions.first, { class: "tour-place", title: "List the stops" });
  const fullScreen = button("Full screen", () => { actions.fullScreen(); actions.leaveControl(); }, { hidden: !document.fullscreenEnabled });
  const [caption, nav] = ["h1", "nav"].map((tag) => /** @type {HTMLElement} */ (root.querySelector(tag)));
  replace(nav, back, place, next, fullScreen);
  caption.setAttribute("aria-live", "polite");

  root.tabIndex = -1;
  (page.address ? document : root).addEventListener("keydown", (event) => onKey(event, actions), { signal: page.closing.signal });

  return {
    keys: TOUR_KEYS,
    draw() {
      const [number, stops] = [currentStop(page), stopsOf(page)];
      root.classList.toggle("tour-at-cover", !number);
      cover.hidden = number > 0;
      caption.textContent = number ? stops[number - 1].caption : page.spec.title;
      place.textContent = `${number} / ${stops.length}`;
      [back.disabled, next.disabled] = [number === 0, number === stops.length];
      fitCaption(caption, page.em);
      stage.show(number, stops.length);
    },
    close: () => stage.close(),
  };
}
