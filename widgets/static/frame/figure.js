// @ts-check
// A figure for `export`: the view without its controls, or one panel of it, redrawn for a slide.
// The page is in a browser with no window, where browser.py waits for `deliverFigure`.

import { el, svg } from "./dom.js";
import { csv, png } from "./save.js";
import { snapshot, written } from "./snapshot.js";

/** @import { Page } from "./page.js" */
/** @typedef {{ at: string, legend?: string, flat?: boolean }} Panel as in panels.toml */
/** @typedef {{ kind: "svg" | "png" | "pdf" | "csv", panel: Panel | null }} Figure */

const MARK = "Transfer Lab figure"; // export.py knows its own files by it
const SLIDE = { width: 1280, height: 720 };
const LEAST_EMS = 52; // across a slide, which makes the type 18 points
const MOST_EMS = 180;
const INSTRUCTIONS = /(^|(?<=\.) | · )(click|press|point at)\b[^.·]*\.?/gi;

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

/**
 * Lift a panel out of the layout, with its legend beneath, and enlarge it until all of it shows.
 * It stays in its place in the document, so its styles and its drawing code hold.
 * @param {Page} page @param {Panel} panel @param {Element} node
 */
async function layAlone(page, { at, legend, flat }, node) {
  const own = node.getBoundingClientRect();
  const found = shown(page, legend);
  const key = found && !node.contains(found) ? found : null;
  const sheet = document.head.appendChild(el("style"));
  const lifted = "position: fixed !important; left: 0; margin: 0 !important; border: 0 !important; background: none !important";
  const least = Math.max(LEAST_EMS * page.em, own.width);
  for (let width = Math.ceil(least); ; width = Math.ceil(1.1 * width)) {
    sheet.textContent = key ? `.lab-view ${legend} { ${lifted}; width: ${width}px; padding: 0 0.7em 0.5em; justify-content: center; }` : "";
    const below = key?.getBoundingClientRect().height ?? 0;
    const height = Math.ceil(flat ? (own.height * width) / least + below : (width * SLIDE.height) / SLIDE.width);
    sheet.textContent += `.lab-view ${at} { ${lifted}; top: 0; width: ${width}px !important; height: ${height - below}px !important; max-height: none !important; }`;
    if (key) sheet.textContent += `.lab-view ${legend} { top: ${height - below}px; }`;
    page.look = null;
    page.refresh();
    await settled(page);
    const drawn = shown(page, at) ?? node;
    const isRoomy = flat || (height - below >= 0.9 * own.height && !scrolls(drawn));
    if (isRoomy || width > MOST_EMS * page.em) return { frame: new DOMRect(0, 0, width, height), parts: key ? [drawn, key] : [drawn] };
  }
}

/** @param {Page} page @param {Figure} figure @returns {Promise<Blob | null>} null, if the page is to be printed */
async function draw(page, { kind, panel }) {
  page.root.dataset.figure = panel ? "panel" : "view";
  await settled(page);
  const node = shown(page, panel?.at);
  if (panel && !node) throw new Error(`These settings do not show this panel. ${shown(page, ".lab-explanation")?.textContent ?? ""}`.trim());
  if (kind === "csv") return csv(/** @type {any} */ (node)?.table?.() ?? page.view.table?.());

  const { frame, parts } = panel && node ? await layAlone(page, panel, node) : { frame: page.root.getBoundingClientRect(), parts: [page.root] };
  for (const line of page.root.querySelectorAll(".lab-notice, .lab-aside")) {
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
