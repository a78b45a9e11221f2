// An LSTM unrolled over the sentence: one cell in full, and beneath it the same for more cells.

import { choice, panel, slider } from "../frame/controls.js";
import { el, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { count, fixed, range } from "../frame/numbers.js";

const GATES = [
  ["forget", "Forget gate", "how much of c stays"],
  ["input", "Input gate", "how much is written"],
  ["output", "Output gate", "how much is shown"],
];
const CELL = ["cell", "Cell state c", "orange +, blue −"];
const MARGIN_EMS = 9.5;
const nameOf = ({ layer, backward }) => `layer ${layer}, ${backward ? "backward" : "forward"}`;

function columns(page, node, tokens) {
  const left = MARGIN_EMS * page.em;
  const step = (node.parentNode.clientWidth - left) / tokens.length;
  return { left, step, middle: (token) => left + (token + 0.5) * step, height: node.parentNode.clientHeight };
}

/** A word under a column: smaller if it is too wide, and cut only if that is not enough. */
function columnLabel(text, x, y, room, em) {
  const size = Math.max(0.62 * em, Math.min(1.1 * em, (em * room) / textWidth(text, em, 600)) - 0.01);
  return svg("text", { x, y, "font-size": size, "font-weight": 600, "text-anchor": "middle" },
    svg("title", {}, text), shortened(text, room, size, 600));
}

function explain(page, event, lstm, cell, token, word) {
  const [f, i, o, g, c] = ["forget", "input", "output", "candidate", "cell"].map((name) => lstm[name].at(cell, token));
  const before = lstm.cell.row(cell)[token + (lstm.backward ? 1 : -1)] ?? 0;
  const clipped = Math.abs(f * before + i * g - c) > 1e-3 ? ` (${page.settings.own ? "your cell's value, which is not this sum" : "clipped"})` : "";
  page.tip(event, el("b", {}, `Cell ${lstm.numbers[cell]} at “${word}”`), el("br"),
    `c = forget ${fixed(f)} × ${fixed(before)} + input ${fixed(i)} × ${fixed(g)} = ${fixed(c)}${clipped}`, el("br"),
    `shown = output ${fixed(o)} × tanh(c) = ${fixed(o * Math.tanh(c))}`);
}

function drawChain(page, chain, lstm, cell, tokens) {
  const { em } = page;
  const { left, step, middle, height } = columns(page, chain, tokens);
  const values = lstm.cell.row(cell);
  const [low, high] = [Math.min(0, ...values), Math.max(0.2, ...values)];
  const [boxTop, boxHeight] = [0.45 * height, 0.55 * height - 2.3 * em];
  const level = (value) => 1.4 * em + ((high - value) / (high - low)) * (boxTop - 2 * em);
  const boxWidth = Math.min(0.76 * step, 5.5 * em);
  const roomy = boxWidth > 3 * em;
  const gauge = { width: boxWidth / 4.2, height: boxHeight - (roomy ? 1.7 : 0.7) * em, top: boxTop + 0.35 * em };
  const way = lstm.backward ? -1 : 1;
  const unit = (word, token) => svg("g", { class: "unit", onpointermove: (event) => explain(page, event, lstm, cell, token, word) },
    svg("rect", { class: "box", x: middle(token) - boxWidth / 2, y: boxTop, width: boxWidth, height: boxHeight, rx: 0.4 * em }),
    GATES.map(([name], place) => {
      const [x, value] = [middle(token) + (place - 1) * 0.3 * boxWidth, lstm[name].at(cell, token)];
      const column = { x: x - gauge.width / 2, width: gauge.width };
      return svg("g", { class: name, "data-value": value },
        svg("rect", { class: "track", ...column, y: gauge.top, height: gauge.height }),
        svg("rect", { class: "tint", ...column, y: gauge.top + (1 - value) * gauge.height, height: value * gauge.height }),
        roomy && svg("text", { x, y: boxTop + boxHeight - 0.4 * em, "text-anchor": "middle", "font-size": 0.75 * em }, name[0]));
    }),
    tokens[token + way] !== undefined && svg("path", {
      class: "arrow",
      d: `M${middle(token) + way * (step / 2 - Math.min(0.25 * em, 0.08 * step))},${boxTop + boxHeight / 2 - 0.35 * em}`
        + `l${way * Math.min(0.5 * em, 0.16 * step)},${0.35 * em}l${-way * Math.min(0.5 * em, 0.16 * step)},${0.35 * em}z`,
    }),
    svg("circle", { class: values[token] < 0 ? "tint below" : "tint above", cx: middle(token), cy: level(values[token]), r: Math.min(0.38 * em, step / 4) }),
    step > 2.6 * em && svg("text", { class: "value", x: middle(token), y: level(values[token]) - 0.6 * em, "text-anchor": "middle", "font-size": 0.85 * em }, fixed(values[token])),
    tokens.length > 24
      ? columnLabel(word, middle(token), height - (token % 2 ? 0.2 : 1.2) * em, 1.9 * step, 0.85 * em)
      : columnLabel(word, middle(token), height - 0.7 * em, step - 2, em));
  replace(chain,
    svg("text", { x: 0, y: level((low + high) / 2), "font-weight": 650 }, CELL[1]),
    svg("text", { class: "muted", x: 0, y: level((low + high) / 2) + 1.1 * em, "font-size": 0.82 * em }, "its memory"),
    GATES.map(([name, title], place) => svg("g", { class: name, transform: `translate(0 ${boxTop + ((place + 0.5) * boxHeight) / 3})` },
      svg("rect", { class: "tint", y: -0.4 * em, width: 0.8 * em, height: 0.8 * em, rx: 2 }),
      svg("text", { x: 1.2 * em, y: 0.35 * em }, title))),
    svg("path", { class: "grid", d: `M${left},${level(0)}h${step * tokens.length}` }),
    svg("text", { class: "muted", x: left - 4, y: level(0) + 0.3 * em, "text-anchor": "end", "font-size": 0.8 * em }, "0"),
    svg("path", { class: "memory", d: `M${tokens.map((_, token) => [middle(token), level(values[token])]).join("L")}` }),
    tokens.map(unit));
}

function drawBands(page, bands, lstm, cell, tokens) {
  const { em } = page;
  const { left, step, height } = columns(page, bands, tokens);
  const [band, cells] = [height / 4, lstm.numbers.length];
  const row = (band - 0.4 * em) / cells;
  replace(bands, [...GATES, CELL].map(([name, title, meaning], place) => {
    const square = (index, token) => {
      const value = lstm[name].at(index, token);
      return svg("rect", {
        class: name === "cell" ? `tint ${value < 0 ? "below" : "above"}` : "tint",
        x: left + token * step + 1, y: index * row, width: step - 2, height: row,
        "fill-opacity": Math.abs(name === "cell" ? Math.tanh(value) : value).toFixed(3),
        onpointermove: (event) => explain(page, event, lstm, index, token, tokens[token]),
        onclick: () => page.set({ cell: index }),
      });
    };
    return svg("g", { class: `band ${name}`, transform: `translate(0 ${place * band})` },
      svg("text", { x: 0, y: band / 2 - 0.3 * em, "font-weight": 650 }, title),
      svg("text", { class: "muted", x: 0, y: band / 2 + 0.8 * em, "font-size": 0.82 * em }, meaning),
      range(cells).map((index) => range(tokens.length).map((token) => square(index, token))),
      svg("path", { class: "pointer", d: `M${left - 1},${(cell + 0.5) * row}l${-0.55 * em},${-0.35 * em}v${0.7 * em}z` }));
  }));
}

function verdict(gap) {
  const found = gap < 1e-3 ? "They agree with the lab's cell" : `They differ from the lab's cell by up to ${fixed(gap, 3)}`;
  return `Your own cell worked out these gates and memories. ${found}. Point at any word for the sum.`;
}

export function gatesScreen(page) {
  const [one, many] = [panel("one"), panel("many")];
  const [chain, bands] = ["One cell, unrolled over the sentence", "The gates of more cells"].map((label) =>
    svg("svg", { class: "lab-fill", role: "img", "aria-label": label, onpointerleave: () => page.tip() }));
  one.content.append(chain);
  many.content.append(bands);
  const lstms = () => page.data?.gates.lstms ?? [];
  const chosen = () => lstms()[Math.min(page.settings.lstm, lstms().length - 1)];

  function draw({ tokens, gap }) {
    const lstm = chosen();
    const cell = Math.min(page.settings.cell, lstm.numbers.length - 1);
    one.title.textContent = `Cell ${lstm.numbers[cell]} of ${nameOf(lstm)}${gap === undefined ? "" : `, by ${page.settings.own}`}`;
    one.aside.textContent = "c = forget × last c + input × new value · each gate runs from 0 to 1";
    many.title.textContent = `${lstm.numbers.length} of its ${count(lstm.of)} cells`;
    many.aside.textContent = "busy ones, a row for each, from the longest memory to the shortest · click one";
    drawChain(page, chain, lstm, cell, tokens);
    drawBands(page, bands, lstm, cell, tokens);
    page.notice(gap !== undefined ? verdict(gap) : "Where the forget gate stays high, a cell carries its value across many words. Point at any word for the sum.");
  }

  const table = ({ tokens }) => [
    ["layer", "direction", "cell", "position", "token", "forget", "input", "output", "candidate", "cell state"],
    ...lstms().flatMap((lstm) => lstm.numbers.flatMap((number, cell) => tokens.map((word, token) => [
      lstm.layer, lstm.backward ? "backward" : "forward", number, token, word,
      ...["forget", "input", "output", "candidate", "cell"].map((name) => lstm[name].at(cell, token)),
    ]))),
  ];

  const controls = [
    choice(page, "lstm", "LSTM", () => lstms().map((lstm, index) => [index, nameOf(lstm)])),
    slider(page, "cell", "Cell", { max: () => (chosen()?.numbers.length ?? page.settings.cell + 1) - 1, format: (cell) => chosen()?.numbers[cell] ?? "" }),
  ];
  return { controls, root: el("div", { class: "screen gates" }, one.root, many.root), draw, table };
}
