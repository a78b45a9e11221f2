// From a spreadsheet to predictions, in three steps.

import { button, explain, needsModel, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count, percent } from "../frame/numbers.js";
import { dataPicker } from "../frame/picker.js";
import { download } from "../frame/save.js";
import { keepButton } from "./keep.js";
import { NAMES, said, score, shownWay, WAITING, wayChoice } from "./parts.js";

const ALL = 1e9; // more labels than any file has

export function fileScreen(page, trainingData) {
  const shown = panel("predictions", "Predictions");
  const way = () => shownWay(page, page.data.sheets);
  const sheet = () => page.data?.sheets[way()];
  const [learned, doing] = [el("small"), el("small", { role: "status" })];
  const preparing = el("small");

  async function save(ending) {
    const progress = (what, share) => { doing.textContent = `${what}… ${percent(share ?? 0, { finest: 0 })}`; };
    const bytes = await page.ask("predictions", { way: way(), ending }, { progress }).finally(() => { doing.textContent = ""; });
    download(`predictions.${ending}`, new Blob([bytes]));
  }

  const downloads = [["xlsx", "Download Excel"], ["csv", "CSV"]].map(([ending, label]) =>
    needsModel(page, button(label, () => page.until(save(ending)), { class: ending === "xlsx" && "lab-primary" }), "file"));
  const trainAll = button("Train on all of them", () => page.set({ labels: ALL, seeds: 1 }, { again: true }));
  page.watch(() => {
    trainAll.hidden = page.data?.race === null;
    trainAll.classList.toggle("lab-primary", page.settings.labels < page.data?.task.rows);
    preparing.textContent = `This picture was recorded. ${page.kernel.status.doing ? "Its models are being trained again" : "Train first, in step 1"}.`;
    preparing.hidden = !(page.live && page.kernel.status.recorded);
    for (const each of downloads) each.disabled = !page.live || !sheet()?.table || page.kernel.status.recorded || page.stale;
  });
  const step = (title, ...content) => {
    const box = panel("step", title);
    replace(box.content, content);
    return box.root;
  };
  const steps = el("div", { class: "steps" },
    step("1. Learn from labelled rows",
      trainingData("Labelled rows"),
      needsModel(page, trainAll, "labels"), learned),
    step("2. Choose the rows to predict",
      dataPicker(page, { name: "file", label: "Predict", kind: "unlabelled", builtIn: "the held-out rows" }), el("small", {}, "They need no labels.")),
    step("3. Take the predictions", el("div", { class: "lab-row" }, downloads), preparing, doing));

  function draw() {
    const { data } = page;
    const { race, task } = data;
    if (page.stale) {
      learned.textContent = shown.aside.textContent = "";
      page.notice("");
      return explain(shown.content, "There are no predictions for these rows and settings yet.");
    }
    const last = race?.done > 0 && race.contestants[way()]?.curves[0].at(-1)[1];
    learned.textContent = !race ? "This model has learned its task already." : `Now: ${count(race.labels)} of ${count(task.rows)} rows. ${count(task.held)} more are held out for scoring.`;
    page.notice(typeof last === "number" ? `${NAMES[way()]}, on ${count(race.labels)} labels: ${race.metric} ${score(data, last)} on the held-out rows.` : `Upload a spreadsheet with a column of texts${race ? " and a column of labels" : ", in step 2"}.`);
    const found = sheet() ?? { explanation: WAITING };
    shown.aside.textContent = found.table ? `a preview; the download has all ${count(found.rows)} rows` : "";
    if (!found.table) return explain(shown.content, found.explanation);
    const [header, ...rows] = found.table;
    const cell = (value, column) => (column === found.answerColumn ? el("td", { class: "given" }, said(value))
      : el("td", {}, column > found.answerColumn && value !== null ? percent(value) : String(value ?? "")));
    replace(shown.content, el("div", { class: "lab-fill sheet", tabindex: 0, role: "group", "aria-label": "Predictions" }, el("table", {},
      el("tr", {}, header.map((name) => el("th", {}, name))), rows.map((row) => el("tr", {}, row.map(cell))))));
  }

  return {
    controls: [wayChoice(page, "sheets"), keepButton(page)], root: el("div", { class: "screen file" }, steps, shown.root), draw,
    table: () => sheet()?.table ?? [["text", "prediction"]],
  };
}
