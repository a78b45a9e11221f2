// One of the papers' tables, as bars and as numbers.

import { choice, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { fixed } from "../frame/numbers.js";
import { drawBars } from "./bars.js";
import { key, quotedGroups } from "./parts.js";

export function tablesScreen(page) {
  const [chart, numbers] = [panel("chart"), el("div", { class: "lab-panel" })];
  const shown = () => page.data.tables[page.settings.table] ?? page.data.tables.glue;
  const titles = () => Object.entries(page.data?.tables ?? {}).map(([name, { title }]) => [name, title]);

  function draw() {
    const { title, measure, source, note, columns, rows } = shown();
    const best = columns.map((_, n) => (measure.includes("lower is better") ? Math.min : Math.max)(...rows.map(([, cells]) => cells[n]).filter((cell) => cell !== null)));
    const cell = (value, n) => el("td", { class: value === best[n] && "best" }, value === null ? "" : Number.isInteger(value) ? fixed(value, 1) : String(value));
    replace(numbers, el("table", {},
      el("tr", {}, el("td"), columns.map((name) => el("th", { scope: "col" }, name))),
      rows.map(([name, cells], index) => el("tr", {}, el("th", { scope: "row" }, key(name, index)), cells.map(cell)))));
    [chart.title.textContent, chart.aside.textContent] = [title, measure];
    drawBars(page, chart.content, quotedGroups(shown()), title, { quoted: true });
    page.notice(note || "The best figure of each column is in bold.");
    page.credit(`Quoted from ${source}. None of it was measured here.`);
  }

  return {
    controls: [choice(page, "table", "Table", titles)],
    root: el("div", { class: "screen tables" }, chart.root, numbers),
    draw,
    table: () => [[shown().source, ...shown().columns], ...shown().rows.map(([name, cells]) => [name, ...cells.map((each) => each ?? "")])],
  };
}
