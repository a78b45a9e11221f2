// The claims on the left. The chosen one's card: the paper's figures, ours, and the verdict.

import { button, choice, dialog, panel, shownWhen } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { drawBars } from "./bars.js";
import { drawList } from "./claim-list.js";
import { drawCurves } from "./curves.js";
import { drawIntervals } from "./intervals.js";
import { described, scales } from "./method.js";
import { distinct, key, kindOf, mark, quotedGroups, trivialKey } from "./parts.js";
import { rerunButton } from "./rerun.js";

const UNMEASURED = { verdict: "not measured", explanation: "", comparisons: [], rows: [] };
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
  const [statement, verdict, explanation, how] = [el("h2"), el("span"), el("p", { class: "explanation" }), el("div", { class: "lab-notes" })];
  const [paper, ours, differences] = [panel("paper"), panel("ours"), panel("differences")];
  const method = dialog(page, "How it was measured", how);
  const claim = () => page.data.claims[page.settings.claim] ?? Object.values(page.data.claims)[0];
  const test = () => claim().tests[page.settings.test] ?? claim().tests[0];
  const experiment = () => page.data.experiments[test().experiment];
  const which = () => (page.settings.run in experiment().runs ? page.settings.run : "recorded");
  const finding = () => test().findings[which()] ?? UNMEASURED;
  const tests = () => (page.data ? claim().tests.map(({ called }, index) => [index, called]) : []);
  const runs = () => distinct(["recorded", ...Object.keys(page.data ? experiment().runs : {}), page.settings.run])
    .map((each) => [each, runName(each, page.data && experiment().runs[each])]);
  const methodButton = button("Method", () => method.showModal());
  const card = el("div", { class: "card" }, el("div", { class: "statement" }, statement, verdict, explanation), paper.root, ours.root, differences.root);

  differences.root.table = () => [["task", "difference", "low", "high", "verdict"],
    ...finding().comparisons.map((each) => [each.task, each.difference, each.low, each.high, each.verdict])];

  function choose(name, { tests: own }) {
    const same = own.findIndex((each) => each.experiment === test().experiment);
    page.set({ claim: name, ...(same >= 0 && which() !== "recorded" ? { test: same } : { test: 0, run: "recorded" }) });
  }

  function drawDifferences(found) {
    const { difference, within } = test();
    differences.title.textContent = found.enough ? "What a fair test would take" : difference;
    differences.aside.textContent = found.enough ? "" : within === null ? "In points, with 95% intervals over seeds and test rows" : `The band allows ${within} either way`;
    if (found.enough) replace(differences.content, scales(found.ours, claim().paper, found.enough));
    else if (found.comparisons.length) drawIntervals(page, differences.content, found.comparisons, distinct([...found.rows, ...found.comparisons].map(({ task }) => task)), within);
    else replace(differences.content);
  }

  function draw() {
    const [shown, run, found] = [claim(), experiment().runs[which()], finding()];
    const hasMean = !found.enough && !["paper", "ours"].includes(page.figure?.panel); // those come out alone
    const columns = distinct([...found.rows, ...(hasMean ? found.comparisons : [])].map(({ task }) => task));
    drawList(list, page.data.claims, shown, choose);
    statement.textContent = shown.text;
    verdict.className = `verdict ${kindOf(found.verdict)}`;
    replace(verdict, mark(found.verdict), run?.demonstration ? `demonstration: ${found.verdict}` : found.verdict);
    explanation.textContent = found.explanation;
    card.classList.toggle("worded", !shown.quoted);
    drawPaper(page, paper, shown, columns);
    drawOurs(page, ours, test(), { which: which(), run, rows: found.rows }, columns);
    drawDifferences(found);
    methodButton.disabled = !run;
    replace(how, run && described(run, test().rules, found.rows));
    const caveat = which() === "recorded" && test() === shown.tests[0] ? "" : " The list keeps the claim's recorded verdict.";
    page.notice(found.comparisons.length ? `${test().difference}: ${found.sentence}${caveat}` : "A verdict needs a 95% interval that excludes zero.");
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
    controls: [
      shownWhen(page, () => tests().length > 1, choice(page, "test", "Study", tests, { also: () => ({ run: "recorded" }) })),
      shownWhen(page, () => runs().length > 1, choice(page, "run", "Run", runs)),
      methodButton, rerunButton(page, () => test().experiment),
    ],
    root: el("div", { class: "screen claims" }, el("div", { class: "lab-panel" }, el("div", { class: "lab-content" }, list)), card),
    draw, table,
  };
}

function ownGroups({ arms, compared, published }, rows) {
  return distinct(rows.map(({ task }) => task)).map((name) => {
    const own = rows.filter(({ task }) => task === name);
    const floor = own.find(({ trivial }) => trivial);
    const bars = arms.flatMap((arm, index) => own.filter((row) => row.arm === arm).map(({ scores }) => ({ name: arm, index, scores, isAside: !compared.includes(arm) })));
    if (name in published) bars.push({ name: "Published", index: 1, scores: [published[name]] });
    return { name, bars, trivial: floor && { name: floor.arm, scores: floor.scores } };
  });
}
