// The Probability screen: a sentence token by token, alone and after another.

import { chart } from "../frame/chart.js";
import { boxIn, button, panel, textBox } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { line } from "../frame/marks.js";
import { count, fixed, percent, powerOfTwo } from "../frame/numbers.js";
import { DOT, isPartial, surprise } from "./format.js";
import { arrowKeys, candidateRows, drawBars, ending, presetMenu, restOf, reveal, surpriseKey } from "./parts.js";

const MS_PER_TOKEN = 900;
const MOST_FACTORS = 4;
const MOST_TICKS = 24;

const readings = (data) => [
  { ...data.alone, alone: true, name: data.after ? "P(S₁)" : "P(S)", colour: data.after ? "muted" : "accent" },
  data.after && { ...data.after, alone: false, name: "P(S₁ | S₂)", colour: "accent" },
].filter(Boolean);
const upTo = (data, end) => [...data.text].slice(0, end).join(""); // Python counts whole characters
const totalOf = (tokens) => tokens.reduce((sum, { bits }) => sum + bits, 0);

function advice(data) {
  const scored = data.alone.tokens.filter(({ bits }) => bits != null);
  if (scored.some(({ unknown }) => unknown)) {
    return "The words marked ? are not in this model's vocabulary: theirs is the probability of any unknown word.";
  }
  if (!scored.length) return "This model has no start token, so a first word has no probability: type another.";
  if (!data.after) {
    const worst = scored.reduce((a, b) => (b.bits > a.bits ? b : a));
    return "A sentence's probability is the product of its tokens'. "
      + `The biggest surprise here is “${worst.label}”, at ${fixed(worst.bits, 1)} bits. Click any token.`;
  }
  if (scored.length < data.alone.tokens.length) {
    return "This model has no start token, so P(S₁) leaves out the first word: compare the later tokens.";
  }
  const gain = data.alone.bits - data.after.bits;
  const changes = data.after.tokens.flatMap(({ label, span, bits }) => {
    const twin = scored.find((other) => other.label === label && other.span[1] === span[1]);
    return twin ? [{ label, by: Math.sign(gain) * (twin.bits - bits) }] : [];
  });
  const [most] = changes.sort((a, b) => b.by - a.by);
  return `After S₂, the same sentence is ${powerOfTwo(Math.abs(gain))} times ${gain > 0 ? "more" : "less"} likely`
    + `${most?.by > 0 ? `; “${most.label}” ${gain > 0 ? "gains" : "loses"} the most` : ""}. `
    + "Press Play to multiply it out, or click any token.";
}

/** While it plays, the current reading's line stops at the token. */
function drawSum(page, host, data, { reading: current, token }, isPlaying) {
  const all = readings(data);
  const labels = new Map(all.flatMap(({ tokens }) => tokens.map(({ span, label }) => [span[1], label])));
  const ends = [...labels.keys()].sort((a, b) => a - b);
  const marks = all.map(({ tokens, name, colour, alone }) => {
    let total = 0;
    const read = isPlaying && alone === current.alone ? tokens.slice(0, token + 1) : tokens;
    const points = read.map(({ span, bits }) => [ends.indexOf(span[1]), (total += bits)]);
    return line(points, {
      name, colour, dash: colour === "muted" ? [3, 3] : undefined,
      radius: (index) => (alone === current.alone && index === token ? 0.42 : ends.length > 60 ? 0 : 0.2),
      tip: (index) => `up to ${read[index].label}: ${fixed(points[index][1], 1)} bits`,
    });
  });
  const ticks = ends.length <= MOST_TICKS ? { names: ends.map((end) => labels.get(end)), slant: true } : { title: "token", whole: true };
  chart(page, host, {
    label: "The surprisal so far, token by token", explore: true, legend: all.length > 1 && "inside", marks,
    across: { low: -0.4, high: ends.length - 0.5, ...ticks },
    up: { low: 0, high: 1.08 * Math.max(1, ...all.map(({ bits }) => bits)), title: "bits" },
  });
}

function strip(data, reading, { select, hover }) {
  const chip = (token, label, value, attributes) => el("span",
    { ...attributes, onclick: () => select(reading.alone, token), onpointerenter: () => hover({ reading, token }) },
    el("b", {}, label), el("small", {}, value));
  const { tokens, bits, perplexity } = reading;
  const letters = [...data.text];
  const chips = tokens.map(({ label, span, bits: own, unknown }, token) => {
    const joined = token > 0 && !/\s/.test(letters.slice(Math.max(0, span[0] - 1), span[0] + 1).join(""));
    return chip(token, unknown ? `${label}?` : label, own == null ? "given" : percent(2 ** -own),
      { class: joined ? "chip joined" : "chip", style: surprise(own) });
  });
  return el("div", { class: "strip", "data-alone": String(reading.alone) },
    el("div", { class: "total" },
      el("b", { style: `color: var(--lab-${reading.colour})` },
        `${reading.name} = ${perplexity == null ? "?" : powerOfTwo(-bits)}`),
      perplexity != null && el("small",
        { title: "Perplexity is 2 to the mean surprisal: as unsure as an even choice among this many tokens" },
        `${fixed(bits, 1)} bits · perplexity ${powerOfTwo(Math.log2(perplexity))}`)),
    el("div", { class: "chips" }, chips, chip(tokens.length, "…", "next", { class: "chip after-end" })));
}

/** The largest chips with which each reading takes one line, or else the smallest. */
function fitStrips(strips) {
  const isOneLine = ({ firstChild, lastChild }) => firstChild.offsetTop === lastChild.offsetTop;
  for (const size of ["large", "tight", "long"]) {
    strips.dataset.size = size;
    if ([...strips.querySelectorAll(".chips")].every(isOneLine)) return;
  }
}

function drawProduct(product, data, { reading, token }) {
  const read = reading.tokens.slice(0, token + 1).filter(({ bits }) => bits != null);
  if (!read.length) return replace(product, "The first token is given: nothing has been predicted yet.");
  const words = ending(upTo(data, read.at(-1).span[1]), 26);
  const factors = read.slice(-MOST_FACTORS).map(({ bits }, index) => [
    index > 0 && " × ", el("span", { class: "factor", style: surprise(bits) }, powerOfTwo(-bits))]);
  return replace(product, `P(${words}${reading.alone ? "" : " | S₂"}) = `, read.length > MOST_FACTORS && "… × ",
    factors, read.length > 1 && [" = ", el("b", {}, powerOfTwo(-totalOf(read)))]);
}

function drawNext(page, next, bars, data, { reading, token }) {
  const actual = reading.tokens[token];
  const before = token ? upTo(data, Math.min(reading.tokens[token - 1].span[1], actual?.span[0] ?? Infinity)) : "";
  const context = ending(`${reading.alone ? "" : `${data.given} `}${before}`, 30);
  next.title.textContent = context ? `What follows “${context}”?` : "What starts a text?";
  if (actual?.bits === null) return replace(bars, el("p", { class: "lab-explanation" }, "It is not predicted."));
  const rows = candidateRows(actual?.top ?? reading.following, actual && {
    ...actual, text: actual.label, probability: 2 ** -actual.bits, note: `rank ${count(actual.rank)}`,
  });
  next.root.table = () => [["token", "probability"], ...rows.map(({ text, probability }) => [text, probability])];
  const onPick = page.live && ((row) => {
    if (isPartial(row.text)) page.complain("That token is only part of a character: choose another.");
    else if (!row.chosen) page.set({ text: token ? before + row.text : row.text.trimStart(), token: token + 1 });
  });
  const hint = onPick ? "Click one to go on with it. " : "";
  return drawBars(bars, rows, { rest: hint + restOf(rows, data.vocabulary), onPick });
}

const table = (found) => [
  ["reading", "position", "token", "probability", "surprisal in bits", "rank"],
  ...readings(found).flatMap(({ name, tokens }) => tokens.map(({ label, bits, rank }, position) => (
    [name, position + 1, label, bits == null ? null : 2 ** -bits, bits, rank]))),
];

function markChips(strips, focus, { isPlaying, isPinned }) {
  for (const row of strips.children) {
    const own = row.dataset.alone === String(focus.reading.alone);
    const chips = row.querySelectorAll(".chip");
    chips.forEach((chip, index) => {
      chip.classList.toggle("current", own && index === focus.token);
      chip.classList.toggle("unread", own && isPlaying && index > focus.token);
    });
    if (own && isPinned) reveal(row.lastChild, chips[focus.token]);
  }
}

function pinned(page, data) {
  const reading = readings(data).at(page.settings.alone ? 0 : -1);
  return { reading, token: Math.min(page.settings.token, reading.tokens.length) };
}

const sentenceControls = (page) => ({
  top: el("div", { class: "lab-row top" },
    presetMenu(page, "Example", page.spec.extras.sentences, ["text", "given"]), surpriseKey()),
  inputs: el("div", { class: "lab-row" },
    textBox(page, "given", "Given S₂", { rows: 1, placeholder: "What came before, if anything" }),
    textBox(page, "text", "Sentence S₁", { rows: 1, placeholder: "Type any sentence, then press Enter" })),
});

/** The Play button, which moves through the tokens of the reading that `current` gives. */
function tokenPlayer(page, current, paint) {
  let timer;
  const play = button("▶ Play", () => (timer ? stop() : start()), { class: "lab-primary play" });

  function start() {
    timer = setInterval(() => {
      const { reading, token } = current();
      if (token >= reading.tokens.length - 1 || page.settings.tab !== "probability") stop();
      else page.set({ token: token + 1 });
    }, MS_PER_TOKEN);
    page.set({ token: 0 });
    play.textContent = "Pause";
    paint();
  }

  function stop() {
    if (!timer) return;
    timer = clearInterval(timer);
    play.textContent = "▶ Play";
    paint();
  }

  return { button: play, stop, isPlaying: () => Boolean(timer) };
}

export function probabilityScreen(page) {
  let data, built, width;
  let hovered = null;
  const strips = el("div", { class: "strips" });
  const product = el("p", { class: "product" });
  const player = tokenPlayer(page, () => pinned(page, data), paint);
  const next = panel("next");
  const sum = panel("sum", "Surprisal adds up");
  const bars = boxIn(next, "bars");
  sum.aside.textContent = "−log₂ P so far: lower is likelier";
  arrowKeys(strips, "Tokens", (across, down) => {
    const { reading, token } = pinned(page, data);
    select(down ? down < 0 : reading.alone, clamp(token + across, 0, reading.tokens.length));
  });
  strips.addEventListener("pointerleave", () => hover(null));

  function select(alone, token) {
    hovered = null;
    player.stop();
    page.set({ alone, token });
  }

  function hover(place) {
    hovered = place;
    if (data) paint();
  }

  function paint() {
    const focus = hovered ?? pinned(page, data);
    markChips(strips, focus, { isPlaying: player.isPlaying(), isPinned: !hovered });
    drawProduct(product, data, focus);
    drawNext(page, next, bars, data, focus);
    drawSum(page, sum.content, data, focus, player.isPlaying());
  }

  function draw(fresh) {
    data = fresh;
    const identity = [page.data.models[0].name, data.text, data.given, data.alone.bits].join("\0");
    if (built !== identity) {
      [built, hovered, width] = [identity, null, null];
      replace(strips, readings(data).map((reading) => strip(data, reading, { select, hover })));
    }
    if (width !== strips.clientWidth) fitStrips(strips);
    width = strips.clientWidth;
    page.notice(advice(data));
    page.credit(DOT);
    paint();
  }

  return {
    ...sentenceControls(page),
    picture: el("div", { class: "picture probability" },
      el("div", { class: "lab-panel sentence" }, strips, el("div", { class: "chain" }, player.button, product)),
      next.root, sum.root),
    draw, table, stop: player.stop,
  };
}
