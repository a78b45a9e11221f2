// The Save menu: the picture as SVG or PNG, the numbers as CSV, the whole view as HTML,
// or as a stop of a tour.

import { addToTour } from "./add-to-tour.js";
import { button } from "./controls.js";
import { el } from "./dom.js";
import { snapshot, written } from "./snapshot.js";

function csvCell(value) {
  if (typeof value === "number") return Number.isInteger(value) ? value : Number(value.toPrecision(6));
  const text = String(value ?? "");
  const wouldRun = /^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-[\d.,]*\d([eE][-+]?\d+)?$/.test(text);
  const inert = wouldRun ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

export function csv(rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  return new Blob(["\ufeff", ...lines], { type: "text/csv" }); // the mark tells Excel it is UTF-8
}

export async function png(picture) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(picture)}`;
  await image.decode();
  const canvas = el("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  const link = document.body.appendChild(el("a", { href, download: name })); // VS Code hears it there
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveMenu(page) {
  const formats = [
    ["svg", "Picture (SVG)", () => new Blob([written(snapshot(page.root))], { type: "image/svg+xml" })],
    ["png", "Picture (PNG)", () => png(written(snapshot(page.root)))],
    ["csv", "Numbers (CSV)", () => csv(page.view.table())],
    page.live && ["html", "Interactive page (HTML)", async () => new Blob([await page.ask("html")], { type: "text/html" })],
  ];
  async function save(extension, make) {
    menu.open = false;
    if (!page.drawn) throw new Error("There is no picture to save yet.");
    if (page.stale && extension !== "html") throw new Error("This picture is of the earlier settings: wait for the new one, or press Stop.");
    menu.firstChild.textContent = "Saving…";
    download(`${page.spec.name}.${extension}`, await Promise.resolve().then(make).finally(() => { menu.firstChild.textContent = "Save"; }));
  }
  const menu = el(
    "details",
    {
      class: "lab-menu",
      onkeydown: (event) => { if (event.key === "Escape") menu.open = false; },
      onfocusout: (event) => { if (event.relatedTarget && !menu.contains(event.relatedTarget)) menu.open = false; },
    },
    el("summary", {}, "Save"),
    el("div", {}, formats.filter(Boolean).map(([extension, label, make]) =>
      button(label, () => page.until(save(extension, make)))),
    page.live && button("Add this to my tour…", () => { menu.open = false; addToTour(page); })),
  );
  return menu;
}
