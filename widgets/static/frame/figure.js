// @ts-check
// A figure for `export`: the view without its controls, or one panel of it, redrawn for a slide.
// The page is in a browser with no window, where browser.py waits for `deliverFigure`.

import { el, svg } from "./dom.js";
import { csv, png } from "./save.js";
import { snapshot, written } from "./snapshot.js";

/** @import { Page } from "./page.js" */
/** @typedef {{ at: string, title?: string, legend?: string, keys?: Record<string, string>, fit?: "flat" | "list" | "fluid" }} Panel as in panels.toml */
/** @typedef {{ kind: "svg" | "png" | "pdf" | "csv", panel: Panel | null }} Figure */

const MARK = "Transfer Lab figure"; // export.py knows its own files by it
const SLIDE = { width: 1280, height: 720 };
const LEAST_EMS = 52; // across a slide, which makes the type 18 points
const MOST_EMS = 160;
const INSTRUCTIONS = /(^|(?<=\.) | · )(click|press|point at|type any|drag)\b[^.·]*\.?/gi;

/** @param {Page} page */
async function settled(page) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  do await nextFrame().then(nextFrame);
  while (page.root.dataset.labState === "busy");
  if (page.kernel.lacksLibrary) throw new Error("This screen needs a model that is not on this computer.");
  if (page.failed) throw new Error(page.errorLine.textContent);
}

/** @param {Page} page @param {string} [selector] */
const shown = (page, selector) => (selector ? [...page.root.querySelectorAll(selector)].find((node) => node.getClientRects().length) : undefined);

/** Whether a part of it must be scrolled to. @param {Element} panel */
const scrolls = (panel) => [panel, ...panel.querySelectorAll("*")].some((node) => /auto|scroll/.test(getComputedStyle(node).overflow)
  && Math.max(node.scrollWidth - node.clientWidth, node.scrollHeight - node.clientHeight) > 2);

/** The selectors of what goes above a panel and below it. @param {Page} page @param {Panel} panel @param {Element} node */
function surroundings(page, { title, legend, keys }, node) {
  const key = (/** @type {string[]} */ [name, colour]) => el("span", {}, el("i", { style: `background: var(--lab-${colour})` }), name);
  if (title) page.root.append(el("h2", { class: "lab-figure-title" }, title));
  if (keys) page.root.append(el("p", { class: "lab-figure-keys" }, Object.entries(keys).map(key)));
  const found = shown(page, legend);
  return [title && ".lab-figure-title", keys ? ".lab-figure-keys" : found && !node.contains(found) ? legend : undefined];
}

/**
 * Lift a panel out of the layout, with its legend beneath, and enlarge it until all of it shows.
 * It stays in its place in the document, so its styles and its drawing code hold.
 * @param {Page} page @param {Panel} panel @param {Element} node
 */
async function layAlone(page, panel, node) {
  const { at, fit } = panel;
  const own = fit === "fluid" ? new DOMRect() : node.getBoundingClientRect();
  const [above, below] = surroundings(page, panel, node);
  const sheet = document.head.appendChild(el("style"));
  const heightOf = (/** @type {string | undefined} */ selector) => shown(page, selector)?.getBoundingClientRect().height ?? 0;
  const least = Math.max(LEAST_EMS * page.em, own.width);
  for (let width = Math.ceil(least); ; width = Math.ceil(1.1 * width)) {
    sheet.textContent = `.lab-view :is(${[above, at, below].filter(Boolean)}, #outranks-classes) {
      position: fixed; top: 0; left: 0; width: ${width}px; max-height: none; margin: 0; padding: 0.45em 0.7em; border: 0; background: none; }`;
    if (below) sheet.textContent += `.lab-view ${below} { height: auto; padding-top: 0 !important; justify-content: center; }`;
    const [top, foot] = [above, below].map(heightOf);
    const inside = Math.ceil(fit === "flat" ? own.height + page.em : (width * SLIDE.height) / SLIDE.width - top - foot);
    sheet.textContent += `.lab-view ${at} { top: ${top}px !important; height: ${inside}px !important; }`;
    if (below) sheet.textContent += `.lab-view ${below} { top: ${top + inside}px !important; }`;
    page.look = null;
    page.refresh();
    await settled(page);
    const isRoomy = inside >= 0.9 * own.height && (fit === "list" || !scrolls(shown(page, at) ?? node));
    if (isRoomy || width > MOST_EMS * page.em) {
      const height = fit === "flat" ? top + inside + foot : (width * SLIDE.height) / SLIDE.width;
      return { frame: new DOMRect(0, 0, width, height), parts: [above, at, below].flatMap((part) => shown(page, part) ?? []) };
    }
  }
}

/** The panel's element, unless a sentence stands in place of its picture. @param {Page} page @param {Panel} panel */
function drawnPanel(page, { at }) {
  const node = shown(page, at);
  const excuse = shown(page, node ? `.lab-panel:is(${at}) .lab-explanation` : ".lab-explanation");
  if (!node || excuse) throw new Error(`This panel is empty with these settings. ${excuse?.textContent ?? ""}`.trim());
  return node;
}

/** @param {Page} page @param {Figure} figure @returns {Promise<Blob | null>} null, if the page is to be printed */
async function draw(page, { kind, panel }) {
  page.root.dataset.figure = panel ? "panel" : "view";
  await settled(page);
  const node = panel && drawnPanel(page, panel);
  if (kind === "csv") return csv(/** @type {any} */ (node)?.table?.() ?? page.view.table?.());

  const { frame, parts } = panel && node ? await layAlone(page, panel, node) : { frame: page.root.getBoundingClientRect(), parts: [page.root] };
  for (const line of page.root.querySelectorAll(".lab-notice, .lab-aside, .lab-row > small, span.head")) {
    if (!line.children.length) line.textContent = line.textContent.replace(INSTRUCTIONS, "");
  }
  const picture = snapshot(page.root, parts, frame);
  const height = Math.round((SLIDE.width * frame.height) / frame.width);
  for (const [name, length] of Object.entries({ ...SLIDE, height })) picture.setAttribute(name, length);
  picture.prepend(svg("desc", {}, MARK), svg("rect", { width: frame.width, height: frame.height, fill: page.colour("panel") }));
  if (kind === "png") return png(written(picture));
  if (kind === "svg") return new Blob([written(picture)]);
  page.close();
  document.title = MARK;
  document.body.replaceChildren(el("style", {}, `@page { size: ${SLIDE.width}px ${height}px; margin: 0; } body > svg { position: fixed; }`), picture);
  return null;
}

/** @param {Blob} blob @returns {Promise<string>} */
const inBase64 = (blob) => new Promise((resolve) => {
  const reader = new FileReader();
  reader.onload = () => resolve(String(reader.result).split(",")[1]);
  reader.readAsDataURL(blob);
});

/** @param {Page} page @param {Figure} figure */
export async function deliver(page, figure) {
  const { deliverFigure } = /** @type {any} */ (globalThis);
  try {
    const file = await draw(page, figure);
    deliverFigure(file ? { content: await inBase64(file) } : { print: true });
  } catch (error) {
    deliverFigure({ error: /** @type {Error} */ (error).message, lacksLibrary: page.kernel.lacksLibrary });
  }
}
