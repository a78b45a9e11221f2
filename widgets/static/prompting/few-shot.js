// The Few-shot screen: the exact prompt, accuracy against k, and every held-out answer.

import { boxIn, button, choice, panel, slider } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { count, significant } from "../frame/numbers.js";
import { advice, drawCurve } from "./curve.js";
import { arrowKeys, reveal } from "./parts.js";
import { runButton, studyControls } from "./study.js";

const shotName = (k) => ["Zero-shot", "One-shot"][k] ?? `${k}-shot`;

/** The items' positions, by how often they were answered rightly at any k. */
function easiestFirst({ items, sides }) {
  const trials = sides.flatMap((side) => side.trials);
  const rights = items.map((_, item) => trials.filter(({ answers }) => answers.token[item][1]).length);
  return [...items.keys()].sort((a, b) => rights[b] - rights[a]);
}

function table(found) {
  const rows = found.sides.flatMap(({ label, trials }) => trials.flatMap((trial) => (
    Object.entries(trial.answers).flatMap(([rule, given]) => given.map(([text, right], item) => [
      label, trial.shots, trial.draw + 1, found.method === "choose" ? rule : found.method, trial.accuracy[rule],
      found.items[item].text, found.items[item].answer, text, Number(right),
    ])))));
  return [["model", "k", "draw", "scoring", "accuracy", "item", "answer", "model's answer", "right"], ...rows];
}

function sizeControls(page) {
  const rules = [["token", "per token"], ["sum", "summed"], ["character", "per character"], ["calibrated", "calibrated"]];
  const rule = choice(page, "rule", "Compare choices", rules);
  rule.title = "By their log-probability: per token (GPT-3), summed, per character, or less that after a bare “Answer:”";
  page.watch(() => { rule.hidden = page.data?.["few-shot"].method !== "choose"; });
  return el("div", { class: "lab-row sizes" },
    slider(page, "items", "Items", { min: 1, max: () => Math.max(200, page.settings.items) }),
    slider(page, "draws", "Draws", { min: 1, max: 10 }),
    choice(page, "most_shots", "Largest k", [1, 2, 4, 8, 16, 32, 64, 128].map((k) => [k, String(k)])), rule);
}

/** Their text is the prompt, character for character. */
function promptParts(data, { k, draw, item }) {
  const parts = [
    data.description && el("span", { class: "description" }, data.description),
    ...data.draws[draw].slice(0, k).map(([question, answer]) => (
      el("span", { class: "example" }, question, el("b", {}, answer)))),
    el("span", { class: "question" }, data.items[item].question.replace(/ +$/, "")),
  ].filter(Boolean);
  return parts.map((part, index) => [index > 0 && el("span", { class: "blank" }, data.separator), part]);
}

/** Gives the rows, in the items' own order. */
function drawAnswerTable(page, list, data, order, { k, draw, current, rule }) {
  const trials = data.sides.map((side) => side.trials.find((trial) => trial.shots === k && trial.draw === draw));
  const answer = (trial, item) => {
    const [text, right] = trial?.answers[rule][item] ?? [];
    return trial
      ? el("span", { class: right ? "right" : "wrong", title: text },
        `${right ? "✓" : "✗"} ${text.replaceAll("\n", "↵")}`)
      : el("span", { class: "wrong" }, "–");
  };
  const head = (side, index) => {
    const trial = trials[index];
    const right = trial?.answers[rule].filter(([, isRight]) => isRight).length;
    return el("span", { style: `color: color-mix(in srgb, var(--lab-c${index}) 60%, var(--lab-ink))`, title: side.label }, side.label, el("br"),
      el("small", {}, trial ? `${right} of ${data.items.length}` : k > side.fit ? "cannot run" : "not measured",
        trial?.perplexity && ` · perplexity ${count(significant(trial.perplexity, 3))}`));
  };
  const isShort = data.items.every(({ text }) => text.length <= 24);
  const rows = data.items.map(({ text, answer: wanted, choices }, item) => el("div",
    { class: item === current ? "item current" : "item", onclick: () => page.set({ item }) },
    el("span", { class: "asked", title: [text, ...choices].join("\n") }, text, " →\u00a0", el("b", {}, wanted)),
    trials.map((trial) => answer(trial, item))));
  list.classList.toggle("stacked", !isShort);
  list.style.setProperty("--sides", data.sides.length);
  replace(list, el("div", { class: "item head" }, el("span", { class: "asked" }), data.sides.map(head)),
    order.map((item) => rows[item]));
  return rows;
}

function chosen(page, data, order) {
  const { shots: wanted, draw, item, rule } = page.settings;
  const k = data.shots.findLast((each) => each <= wanted);
  return {
    k, draw: k ? Math.min(draw, data.draws.length - 1) : 0, item: data.items[item] ? item : order[0],
    rule: data.method === "choose" ? rule : "token",
  };
}

export function fewShotScreen(page) {
  let data, order, revealed;
  const [sent, curve, answers] = [panel("sent"), panel("curve"), panel("answers", "Held-out items")];
  const prompt = boxIn(sent, "exact", { tabindex: 0, "aria-label": "The exact text sent" });
  const plot = el("div", { class: "lab-fill" });
  const list = boxIn(answers, "list");
  const shots = el("div", { class: "lab-segments", role: "group", "aria-label": "Examples in the prompt" });
  const draws = () => [...Array(data?.draws.length ?? 1).keys()].map((draw) => [draw, String(draw + 1)]);
  const drawMenu = choice(page, "draw", "Draw", draws);
  const waiting = el("div", { class: "lab-fill waiting" }, runButton(page, "Measure this curve"));
  sent.root.append(el("div", { class: "lab-row which" },
    el("span", { class: "lab-field" }, el("span", {}, "k"), shots), drawMenu));
  curve.content.append(plot, waiting);
  arrowKeys(list, "Held-out items", (_, down) => {
    page.set({ item: order[clamp(order.indexOf(chosen(page, data, order).item) + down, 0, order.length - 1)] });
  });

  function drawPrompt({ k, draw, item }) {
    replace(prompt, promptParts(data, { k, draw, item }));
    prompt.classList.toggle("long", prompt.textContent.length > 300);
    prompt.scrollTop = prompt.scrollHeight;
    sent.title.textContent = `${shotName(k)} prompt`;
    sent.aside.textContent = data.sides.some(({ fit }) => k <= fit) ? "the exact text sent" : "too long to send";
    if (shots.dataset.of !== String(data.shots)) {
      shots.dataset.of = data.shots;
      replace(shots, data.shots.map((each) => button(each, () => page.set({ shots: each }))));
    }
    data.shots.forEach((each, index) => shots.children[index].setAttribute("aria-pressed", each === k));
  }

  function drawAnswers({ k, draw, item: current, rule }) {
    const rows = drawAnswerTable(page, list, data, order, { k, draw, current, rule });
    answers.aside.textContent = `${data.done ? "easiest first · " : ""}k = ${k}${k ? `, draw ${draw + 1}` : ""}`;
    if (revealed === page.settings.item) return;
    revealed = page.settings.item;
    reveal(list, rows[order[Math.max(0, order.indexOf(current) - 2)]]); // clear of the heading
    reveal(list, rows[current]);
  }

  function draw(fresh) {
    [data, order] = [fresh, easiestFirst(fresh)];
    const now = chosen(page, data, order);
    drawPrompt(now);
    drawAnswers(now);
    drawCurve(page, plot, data, now);
    const drawn = `${data.draws.length} ${data.draws.length === 1 ? "draw" : "draws"}`;
    curve.aside.textContent = `${data.items.length} items · band: range of ${drawn}`;
    curve.title.textContent = data.recorded ? "Accuracy, recorded" : "Accuracy";
    waiting.hidden = data.done > 0 || !data.planned;
    if (data.warnings.length) page.notice(data.warnings.join(" "), { urgent: true });
    else page.notice(advice(data, now.rule));
    const origin = data.recorded ? "The curve was recorded by “make openings”: Run measures it here. " : "";
    page.credit(origin + data.credit);
  }

  return {
    ...studyControls(page),
    picture: el("div", { class: "picture few-shot" }, sent.root, curve.root, answers.root, sizeControls(page)),
    draw, table,
  };
}
