// The claims on the left. The chosen one's card: the paper's figures, ours, and the verdict.

import { button, choice, dialog, panel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { drawBars } from "./bars.js";
import { drawCurves } from "./curves.js";
import { drawIntervals } from "./intervals.js";
import { distinct, key, kindOf, mark, quotedGroups, trivialKey } from "./parts.js";
import { rerunButton } from "./rerun.js";

const UNMEASURED = { verdict: "not measured", comparisons: [], rows: [] };
const recordedVerdict = (claim) => (claim.findings.recorded ?? UNMEASURED).verdict;
const runName = (which, run) => (which === "recorded" ? "Recorded" : run?.demonstration ? "Your demonstration" : `Yours, ${which}`);

function drawPaper(page, paper, { quoted, says }, columns) {
  replace(paper.title, quoted ? [`Quoted: ${quoted.source}`, el("small", {}, ` · ${quoted.measure}`)] : "Quoted");
  replace(paper.aside, quoted?.rows.map(([name], index) => key(name, index)));
  // Our last column is the mean. Leaving it empty here puts each quoted task over its own.
  const slots = quoted?.columns.length === columns.length - 1 ? columns.length : undefined;
  if (quoted) drawBars(page, paper.content, quotedGroups(quoted), quoted.measure, { quoted: true, slots });
  else replace(paper.content, el("p", { class: "says" }, says));
}

function drawOurs(page, ours, shown, { which, run, rows }, columns) {
  const arms = shown.arms.map((arm, index) => rows.some((row) => row.arm === arm) && key(arm, index));
  const metrics = distinct(rows.map(({ metric }) => (metric === "error" ? "error in %; lower is better" : metric)));
  replace(ours.title, run ? `${which === "recorded" ? "Ours" : "Yours"}: ${run.demonstration ? "a demonstration" : `${run.scale} scale`}` : "Ours",
    el("small", {}, metrics.length ? ` · ${metrics.length > 2 ? "each task's own score" : metrics.join(", ")}` : ""));
  replace(ours.aside, arms, Object.keys(shown.published).length > 0 && rows.length > 0 && key("Published", 1), rows.some(({ trivial }) => trivial) && trivialKey());
  if (!rows.length) {
    const command = `transfer-lab experiment ${shown.experiment} --scale laptop`;
    replace(ours.content, el("div", { class: "lab-explanation lab-fill" }, run ? "This run has no rows for this claim." : "No run is recorded. To make one:", el("code", {}, command)));
  } else if (shown.across) drawCurves(page, ours.content, shown, rows, columns.length);
  else drawBars(page, ours.content, ownGroups(shown, rows), "Our scores", { slots: columns.length });
}

export function claimsScreen(page) {
  const list = el("nav", { class: "lab-fill list", "aria-label": "Claims" });
  const [statement, verdict, how] = [el("h2"), el("span"), el("div", { class: "lab-notes" })];
  const [paper, ours, differences] = [panel("paper"), panel("ours"), panel("differences")];
  const method = dialog(page, "How it was measured", how);
  const claim = () => page.data.claims[page.settings.claim] ?? Object.values(page.data.claims)[0];
  const experiment = () => page.data.experiments[claim().experiment];
  const which = () => (page.settings.run in experiment().runs ? page.settings.run : "recorded");
  const finding = () => claim().findings[which()] ?? UNMEASURED;
  const runs = () => distinct(["recorded", ...Object.keys(page.data ? experiment().runs : {}), page.settings.run])
    .map((each) => [each, runName(each, page.data && experiment().runs[each])]);
  const methodButton = button("Method", () => method.showModal());
  const card = el("div", { class: "card" }, el("div", { class: "statement" }, statement, verdict), paper.root, ours.root, differences.root);

  function drawList() {
    const choose = (name, each) => page.set({ claim: name, ...(each.experiment !== claim().experiment && { run: "recorded" }) });
    const scrolled = list.scrollTop;
    refill(list, Object.entries(page.data.experiments).map(([study, { title, isCheck }], index, all) => [
      !(isCheck && all[index - 1][1].isCheck) && el("h2", {}, isCheck ? "Outside checks" : title),
      Object.entries(page.data.claims).filter(([, each]) => each.experiment === study)
        .map(([name, each]) => pick(name, each === claim(), () => choose(name, each), {}, mark(recordedVerdict(each)), el("span", {}, each.title))),
    ]));
    const { offsetTop, offsetHeight } = list.querySelector("[aria-pressed=true]");
    list.scrollTop = Math.min(offsetTop - offsetHeight, Math.max(scrolled, offsetTop + 2 * offsetHeight - list.clientHeight));
  }

  function draw() {
    const [shown, run, found] = [claim(), experiment().runs[which()], finding()];
    const columns = distinct([...found.rows, ...found.comparisons].map(({ task }) => task));
    drawList();
    statement.textContent = shown.text;
    verdict.className = `verdict ${kindOf(found.verdict)}`;
    replace(verdict, mark(found.verdict), run?.demonstration ? `demonstration: ${found.verdict}` : found.verdict);
    card.classList.toggle("worded", !shown.quoted);
    differences.title.textContent = shown.difference;
    differences.aside.textContent = shown.within === null ? "In points, with 95% intervals over seeds and test rows" : `The band allows ${shown.within} either way`;
    drawPaper(page, paper, shown, columns);
    drawOurs(page, ours, shown, { which: which(), run, rows: found.rows }, columns);
    if (found.comparisons.length) drawIntervals(page, differences.content, found.comparisons, columns, shown.within);
    else replace(differences.content);
    methodButton.disabled = !run;
    replace(how, run && described(run, found));
    const caveat = which() === "recorded" ? "" : " The list keeps the recorded verdicts.";
    page.notice(found.comparisons.length ? `${shown.difference}: ${found.sentence}${caveat}` : "A verdict needs a 95% interval that excludes zero.");
    page.credit(run ? `${which() === "recorded" ? "Recorded" : "Measured"} by “${run.command}” on ${run.hardware} · ${run.seeds.length > 1 ? `a dot or a band shows its ${run.seeds.length} seeds` : "one run"}` : "");
  }

  function table() {
    const { quoted } = claim();
    const theirs = (quoted?.rows ?? []).flatMap(([name, cells]) => cells.map((cell, n) => [quoted.source, quoted.columns[n], name, "", quoted.measure, "", cell ?? ""]));
    const command = experiment().runs[which()]?.command;
    const own = finding().rows.flatMap((row) => row.scores.map((score, seed) => [command, row.task, row.arm, row.at ?? "", row.metric, seed, score]));
    return [["source", "task", "model", "at", "metric", "seed", "score"], ...theirs, ...own];
  }

  return {
    controls: [choice(page, "run", "Run", runs), methodButton, rerunButton(page, () => claim().experiment)],
    root: el("div", { class: "screen claims" }, el("div", { class: "lab-panel" }, el("div", { class: "lab-content" }, list)), card),
    draw, table,
  };
}

function ownGroups({ arms, published }, rows) {
  return distinct(rows.map(({ task }) => task)).map((name) => {
    const own = rows.filter(({ task }) => task === name);
    const floor = own.find(({ trivial }) => trivial);
    const bars = arms.flatMap((arm, index) => own.filter((row) => row.arm === arm).map(({ scores }) => ({ name: arm, index, scores })));
    if (name in published) bars.push({ name: "Published", index: 1, scores: [published[name]] });
    return { name, bars, trivial: floor && { name: floor.arm, scores: floor.scores } };
  });
}

function described(run, { rows }) {
  const line = (name, text) => el("p", {}, el("b", {}, `${name}. `), text);
  const floors = distinct(rows.filter(({ trivial }) => trivial).map(({ task, arm }) => `${task.split(": ")[0]}: ${arm.toLowerCase()}`));
  return [
    el("p", {}, run.method),
    Object.entries(run.data).map(([task, text]) => line(task, `${text}.`)),
    floors.length > 0 && line("Trivial baselines", `${floors.join("; ")}.`),
    line("Command", [el("code", {}, run.command), ` took ${run.processor_minutes} processor minutes on ${run.hardware}.`]),
  ];
}
