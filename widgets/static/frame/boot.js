// @ts-check
// Starts a view: as anywidget's module, or inside a page that carries its own picture. Both take
// this file as text, so it imports nothing.

/** @import { Model } from "./kernel.js" */
/** @import { Page } from "./page.js" */

/** @type {Map<string, string>} One address for each text, so that views share common modules. */
const blobs = (/** @type {any} */ (globalThis).transferLabModules ??= new Map());

/**
 * Where the browser finds a module: on an app's server, or else in a blob.
 * @param {string} name
 * @param {Record<string, string[]>} modules as `cut_at_imports` in assets.py gives them
 * @param {Record<string, string>} known
 * @returns {string}
 */
function addressOf(name, modules, known = {}) {
  const served = document.body.dataset.labScripts;
  if (served) return location.origin + served + name;
  const text = modules[name]
    .map((piece, index) => (index % 2 ? (known[piece] ??= addressOf(piece, modules, known)) : piece))
    .join("");
  const address = blobs.get(text) ?? URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  blobs.set(text, address);
  return address;
}

/**
 * @param {{ model: Model, el: HTMLElement, tour?: Page }} place `tour` is given for its stops
 * @returns {Promise<() => void>} what closes the view
 */
async function render({ model, el, tour }) {
  const { name, modules } = model.get("spec");
  const files = ["frame/page.js", `${name}/view.js`];
  const [frame, view] = await Promise.all(files.map((file) => import(addressOf(file, modules))));
  return frame.mount(model, el, view.create, { render, tour });
}

/** For a saved page, or an app's page. In the second, messages wait in `queue` for the kernel. */
export function renderStored() {
  const [stored, el] = ["lab-stored", "lab-host"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
  const { traits, libraries } = JSON.parse(stored.textContent);
  /** @type {Model} */
  const model = {
    libraries,
    queue: libraries ? undefined : [],
    get: (name) => traits[name],
    send: (...message) => model.queue?.push(message),
    on() {},
    off() {},
  };
  const { deliverFigure } = /** @type {any} */ (globalThis); // if `export` waits for this page
  if (deliverFigure) {
    addEventListener("error", ({ error }) => error && deliverFigure({ error: `It could not be drawn (${error}).` }));
    addEventListener("unhandledrejection", ({ reason }) => deliverFigure({ error: `It could not be drawn (${reason}).` }));
  }
  render({ model, el });
}

/**
 * anywidget calls this for each widget that reaches the browser. On an app's page, the first is
 * the page's own, for which starting.js waits.
 * @param {{ model: Model }} widget
 */
function initialize({ model }) {
  const host = /** @type {import("./starting.js").Host | null} */ (document.getElementById("lab-host"));
  if (!host) return;
  host.liveModel ??= model;
  host.dispatchEvent(new Event("live"));
}

export default { initialize, render };
