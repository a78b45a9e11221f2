// The confusion matrix, and the held-out rows behind each of its cells.

import { chart } from "../frame/chart.js";
import { explain, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { dots, line } from "../frame/marks.js";
import { count } from "../frame/numbers.js";
import { said, shownWay, WAITING, wayChoice } from "./parts.js";
import { Reasons } from "./reasons.js";
import { isEditing, shadeLegend } from "./shaded.js";

const MOST_CLASSES = 12;
const MOST_LISTED = 200;

/** The commonest labels in their own order, and each label's place; the rest share the last. */
function classes(labels, right, given) {
  const counts = new Map(labels.map((label) => [label, 0]));
  for (const label of right) counts.set(label, (counts.get(label) ?? 0) + 1);
  const used = [...counts.keys()].filter((label) => counts.get(label) || given.includes(label));
  const common = new Set([...used].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MOST_CLASSES));
  const shown = used.filter((label) => common.has(label));
  const place = (label) => (common.has(label) ? shown.indexOf(label) : shown.length);
  return { names: [...right, ...given].every((label) => common.has(label)) ? shown : [...shown, "(others)"], place };
}

/** Draws the matrix, and gives the title and the items of the list. */
function matrix(page, left, { right }, { given }, wrong) {
  const { names, place } = classes(page.data.task.labels, right, given);
  const cells = names.map(() => names.map(() => []));
  right.forEach((label, item) => cells[place(label)][place(given[item])].push(item));
  const [row, column] = page.settings.cell;
  left.root.table = () => [["label", ...names], ...cells.map((own, r) => [names[r], ...own.map((items) => items.length)])];
  left.title.textContent = "Confusion matrix";
  left.aside.textContent = "rows: the label · columns: the answer";
  refill(left.content, el("div", { class: `lab-fill matrix ${names.length > 7 ? "crowded" : ""}`, style: `grid-template-columns: auto repeat(${names.length}, minmax(0, 1fr))` },
    el("span"), names.map((name) => el("span", { class: "column", title: name }, name)),
    cells.map((own, r) => [el("span", { class: "row", title: names[r] }, names[r]), own.map((items, c) => {
      const [isChosen, share] = [r === row && c === column, items.length / Math.max(1, own.flat().length)];
      return pick(`${r}-${c}`, isChosen, () => page.set({ cell: isChosen ? [] : [r, c] }), {
        class: r === c && r < MOST_CLASSES ? "hit" : "miss", style: `--share: ${Math.round(50 * share ** 0.7)}%`, disabled: !items.length,
        "aria-label": `${items.length} of ${names[r]} answered ${names[c]}`,
      }, items.length ? count(items.length) : "");
    })])));
  const chosen = cells[row]?.[column];
  return chosen?.length ? [`${names[row]}, answered ${names[column]}`, chosen] : ["Mistakes", wrong];
}

function scatter(page, left, { right, texts }, { given }) {
  const answered = right.map((_, item) => item).filter((item) => given[item] !== null);
  const values = answered.flatMap((item) => [right[item], given[item]]);
  const axis = { low: Math.min(...values), high: Math.max(...values) };
  left.title.textContent = "Answer against label";
  left.aside.textContent = "";
  chart(page, left.content, {
    label: "Each answer against its label", across: { ...axis, title: "label" }, up: axis,
    marks: [
      line([[axis.low, axis.low], [axis.high, axis.high]], { colour: "line" }),
      dots(answered.map((item) => [right[item], given[item]]), { tip: (index) => texts[answered[index]][0] }),
    ],
  });
  return ["The worst first", answered.sort((a, b) => Math.abs(given[b] - right[b]) - Math.abs(given[a] - right[a]))];
}

function aboutShading(page, { why }) {
  if (!page.live || page.kernel.status.recorded) return ` Only the first ${Object.keys(why).length} are shaded here.`;
  return page.data.task.kind === "choice" ? "" : " Click a word to try another.";
}

export function mistakesScreen(page) {
  const [left, list] = [panel("confusion"), panel("listed")];
  const root = el("div", { class: "screen mistakes" }, left.root, list.root);
  const outcome = () => page.data.outcomes[shownWay(page, page.data.outcomes)];
  const legend = el("div", { class: "lab-row shade-legend" }, shadeLegend());
  const reasons = new Reasons(page);

  function draw() {
    if (isEditing(root)) return;
    const { items, task, outcomes } = page.data;
    const found = outcome();
    root.className = `screen mistakes ${shownWay(page, outcomes)}`;
    left.root.hidden = !found || ["choice", "questions"].includes(task.kind);
    if (!found) {
      list.title.textContent = list.aside.textContent = "";
      page.notice("");
      return explain(list.content, page.data.race ? WAITING : "The rows that this model learned from are not at hand, so there are no labels to check it against.");
    }
    reasons.follow(shownWay(page, outcomes), found);
    legend.hidden = !Object.keys(found.why).length;
    const wrong = found.wrong.flatMap((isWrong, item) => (isWrong ? [item] : []));
    const [title, listed] = left.root.hidden ? ["Mistakes", wrong] : task.kind === "regression" ? scatter(page, left, items, found) : matrix(page, left, items, found, wrong);
    list.title.textContent = title;
    list.aside.textContent = listed.length > MOST_LISTED ? `the first ${MOST_LISTED} of ${count(listed.length)}` : count(listed.length);
    if (!listed.length) explain(list.content, "There are none.");
    else {
      replace(list.content, el("div", { class: "lab-fill sheet", tabindex: 0, role: "group", "aria-label": title }, el("table", {},
        el("tr", {}, ["Text", "Label", "Answer"].map((name) => el("th", {}, name))),
        listed.slice(0, MOST_LISTED).map((item) => el("tr", {},
          reasons.cell(item), el("td", {}, said(items.right[item])), el("td", { class: "given" }, said(found.given[item])))))));
    }
    const unit = task.kind === "tagging" ? "words" : "rows";
    page.notice(task.kind === "regression" ? "A perfect model would put every point on the line."
      : `${count(wrong.length)} of ${count(found.wrong.length)} held-out ${unit} ${wrong.length === 1 ? "is" : "are"} wrong.${left.root.hidden ? "" : " Click a cell to read what is in it."}${legend.hidden ? "" : aboutShading(page, found)}`);
  }

  const table = ({ items }) => [["text", "label", "answer"],
    ...(outcome()?.given ?? []).map((given, item) => [items.texts[item][1] || items.texts[item][0], items.right[item], given])];
  return { controls: [wayChoice(page, "outcomes"), legend], root, draw, table };
}
