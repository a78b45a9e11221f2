// A tour: a cover that lists the stops, then each stop's view under its caption.

import { button } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { download } from "../frame/save.js";
import { onKey, TOUR_KEYS } from "./keys.js";
import { Stage } from "./stage.js";

const KEYS = "→ or a clicker: next · ←: back · F: full screen · B: blank · Home: this page";
const NO_STOPS = "This tour has no stops yet. In any app, choose Save, then “Add this to my tour”.";

export function create(page) {
  const { root } = page;
  const stops = () => page.data?.stops ?? [];
  const at = () => Math.min(page.settings.stop, stops().length);
  const ownsScreen = Boolean(page.address);
  const leaveControl = () => root.focus({ preventScroll: true });
  function go(stop) {
    leaveControl(); // first, so that a text which was being typed is sent to its own stop
    root.classList.remove("tour-blank");
    page.set({ stop: clamp(stop, 0, stops().length) });
  }
  const present = () => (ownsScreen ? document.documentElement : root).requestFullscreen().catch(() => {});
  const actions = {
    next: () => go(at() + 1),
    back: () => go(at() - 1),
    first: () => go(0),
    last: () => go(Infinity),
    present,
    fullScreen: () => (document.fullscreenElement ? document.exitFullscreen() : present()),
    blank: () => root.classList.toggle("tour-blank"),
    leaveControl,
  };

  const back = button("‹", actions.back, { "aria-label": "Previous stop" });
  const next = button("›", actions.next, { "aria-label": "Next stop" });
  const place = button("", actions.first, { class: "tour-place", title: "List the stops" });
  const fullScreen = button("Full screen", () => { actions.fullScreen(); leaveControl(); });
  const [caption, nav] = ["h1", "nav"].map((tag) => root.querySelector(tag));
  const allApps = nav.querySelector("a");
  replace(nav, back, place, next, fullScreen);
  caption.setAttribute("aria-live", "polite");

  async function save() {
    saver.disabled = true;
    const progress = (_, share) => { saver.textContent = `Saving… ${Math.round(100 * share)}%`; };
    try {
      download(`${page.spec.title}.html`, new Blob([await page.ask("html", null, { progress })], { type: "text/html" }));
    } finally {
      [saver.disabled, saver.textContent] = [false, "Save as one page"];
    }
  }
  const saver = button("Save as one page", () => page.until(save()), { title: "One HTML file, which needs no Python and no network" });
  const list = el("ol");
  const cover = el("div", { class: "tour-cover" },
    el("div", { class: "lab-panel" }, list),
    el("div", { class: "lab-row" },
      button("Begin", () => go(1), { class: "lab-primary" }), el("span", { class: "lab-wide" }, KEYS),
      allApps, page.live && saver, page.themeButton));
  const stage = new Stage(page);
  stage.root.append(cover);
  page.body.append(stage.root);

  root.tabIndex = -1;
  const [listener, listen] = [ownsScreen ? document : root, (event) => onKey(event, actions)];
  listener.addEventListener("keydown", listen);

  /** A long caption shrinks to fit one line, and a longer one to fit two. */
  function fitCaption() {
    caption.style.fontSize = "";
    const room = (size) => (size > 1.65 ? 3.2 : 4) * page.em;
    for (let size = 2; caption.scrollHeight > room(size) && size > 0.8;) caption.style.fontSize = `${size -= 0.05}em`;
  }

  return {
    keys: TOUR_KEYS,
    draw() {
      const [number, count] = [at(), stops().length];
      root.classList.toggle("tour-at-cover", !number);
      cover.hidden = number > 0;
      caption.textContent = number ? stops()[number - 1].caption : page.spec.title;
      place.textContent = `${number} / ${count}`;
      [back.disabled, next.disabled] = [number === 0, number === count];
      if (!list.firstChild) {
        replace(list, count ? stops().map((stop, index) => el("li", {},
          button([el("b", {}, index + 1), el("small", {}, stop.title), el("span", {}, stop.caption)], () => go(index + 1), { title: stop.caption })))
          : el("li", {}, NO_STOPS));
        list.style.setProperty("--rows", count > 14 ? Math.ceil(count / 2) : Math.max(count, 1));
      }
      fitCaption();
      stage.show(number, count);
    },
    close() {
      listener.removeEventListener("keydown", listen);
      stage.close();
    },
  };
}
