// One step from left to right: one-hot, W1, h, W2, the prediction and its error; below, the update.

import { colour, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { fixed, percent, signed } from "../frame/numbers.js";
import { sizeOf } from "./parts.js";

const TYPE = 0.8; // em
const SOFTMAX_ROWS = 4; // of the many rows that a softmax changes, so many are written out
const MOVES = { target: "target: moves towards h", noise: "noise: moves away from h" };

/** The left edge of each column, in pixels. */
function columns(room, em, width) {
  const cell = Math.min(3.6 * em, (room - 28.6 * em) / (2 * width));
  const gap = (room - 25.2 * em - 2 * width * cell) / 2;
  const sizes = {
    words: 4.5 * em,
    hot: 2.3 * em,
    w1: width * cell + gap,
    h: 2.8 * em + gap,
    w2: width * cell + 0.4 * em,
    names: 4 * em,
    score: 2.7 * em,
    bar: 5.8 * em,
    error: 2.7 * em,
  };
  let x = 0;
  return {
    cell,
    end: room,
    ...Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, (x += size) - size])),
  };
}

/** Each word's row. Where they cannot all be tall enough to read, the `active` ones are. */
function rows(order, active, top, room, em) {
  const even = Math.min(room / order.length, 2 * em);
  const tall = even >= 0.82 * em ? even : 0.95 * em;
  const low = tall === even ? even : (room - active.size * tall) / (order.length - active.size);
  let y = top + (room - Math.min(room, even * order.length)) / 2;
  return new Map(
    order.map((word) => {
      const height = active.has(word) ? tall : low;
      y += height;
      return [word, { y: y - height, height, middle: y - height / 2, legible: height >= 0.82 * em }];
    }),
  );
}

/** One drawing of the step. Each method gives the shapes of one part. */
class Drawing {
  constructor([room, height], replay, em) {
    const { step, width, data } = replay;
    const bySize = (a, b) => (b.role === "target") - (a.role === "target") || Math.abs(b.error) - Math.abs(a.error);
    const written = data.sampled ? step.candidates : step.candidates.toSorted(bySize).slice(0, SOFTMAX_ROWS);
    const [top, line, hRow] = [2.35 * em, 0.95 * em, 1.7 * em];
    const band = height - Math.max(written.length, 4) * line; // where the update begins
    const tableRoom = band - top - 0.7 * em;
    Object.assign(this, { replay, step, width, em, written, line, band, hRow, words: data.words });
    this.x = columns(room, em, width);
    this.hTop = top + (tableRoom - width * hRow) / 2;
    this.inputRows = [...rows(replay.order, new Set(step.given), top, tableRoom, em)];
    this.outputRows = [...rows(replay.order, new Set(written.map(({ word }) => word)), top, tableRoom, em)];
  }

  text(at, y, content, className, anchor = "middle") {
    return svg("text", { x: at, y: y + 0.35 * TYPE * this.em, class: className, "text-anchor": anchor }, content);
  }

  name(word, space) {
    return shortened(this.words[word], space * this.em, TYPE * this.em, 600);
  }

  tip(table, word, values) {
    return svg("title", {}, `${table}[${this.words[word]}] = ${[...values].map((value) => fixed(value)).join("  ")}`);
  }

  cells(at, { y, height, middle }, values, { scale = this.replay.data.largest, format, size = this.x.cell }) {
    const isTight = format && textWidth("−0.00", TYPE * this.em) > size + 1;
    const short = (value) => format(value, Math.abs(value) < 0.995 ? 2 : 1).replace(/\b0\./, ".");
    return [...values].map((value, index) => {
      const strength = Math.min(1, Math.abs(value) / (scale || 1));
      const box = { x: at + index * size, y, width: size - 1, height: height - (height > 6 ? 1 : 0) };
      return [
        svg("rect", { ...box, class: value < 0 ? "c0" : "c1", "fill-opacity": (0.04 + 0.6 * strength).toFixed(2) }),
        format && this.text(box.x + size / 2, middle, isTight ? short(value) : format(value), "number"),
      ];
    });
  }

  outline(at, { y, height }, role) {
    return svg("rect", { x: at - 1, y: y - 0.5, width: this.width * this.x.cell + 1, height, rx: 2, class: `outline ${role}` });
  }

  /** A ribbon between a row of a table and the whole of h. */
  ribbon(from, { y, height }, to, role) {
    const [bend, top, bottom] = [(from + to) / 2, this.hTop, this.hTop + this.width * this.hRow];
    const d = `M${from},${y}C${bend},${y} ${bend},${top} ${to},${top}V${bottom}C${bend},${bottom} ${bend},${y + height} ${from},${y + height}Z`;
    return svg("path", { d, class: `ribbon ${role}` });
  }

  headings() {
    const { x, em, width, replay: { data: { cbow, sampled } } } = this;
    return [
      [x.hot + 1.85 * em, "One-hot", cbow ? "their mean" : "picks a row", "end"],
      [x.w1 + (width * x.cell) / 2, "W1", "the word vectors"],
      [x.h + 1.4 * em, "h", cbow ? "the rows' mean" : "that row"],
      [x.w2 + (width * x.cell) / 2, "W2", "a row for each neighbour"],
      [x.bar - 0.2 * em, "Score", "row · h", "end"],
      [x.bar + 2.7 * em, "Prediction", sampled ? "p: sigmoid" : "p: softmax"],
      [x.end, "Error", "label − p", "end"],
    ].map(([at, title, note, anchor]) => [this.text(at, 0.55 * em, title, "heading", anchor), this.text(at, 1.55 * em, note, "note", anchor)]);
  }

  inputRow(word, row) {
    const { x, em, step, replay } = this;
    const { y, height, middle } = row;
    const times = step.given.filter((each) => each === word).length;
    const share = step.given.length > 1 && times ? `${times}/${step.given.length}` : times;
    const group = replay.groupOf[word];
    return svg("g", { class: `w1 ${times ? "given" : ""}`, "data-word": this.words[word] },
      this.tip("W1", word, replay.inputs[word]),
      svg("rect", { x: x.hot - 0.35 * em, y, width: 0.22 * em, height, fill: colour(group), opacity: group < 0 ? 0 : 1 }),
      times > 0 && svg("rect", { x: x.hot + 0.15 * em, y, width: 1.7 * em, height, rx: 3, class: "hot" }),
      row.legible && [this.text(x.hot - 0.55 * em, middle, this.name(word, 3.9), "name", "end"), this.text(x.hot + em, middle, share, "bit")],
      this.cells(x.w1, row, replay.inputs[word], { format: times && fixed }),
      times > 0 && [this.outline(x.w1, row, "given"), this.ribbon(x.w1 + this.width * x.cell, row, x.h, "given")]);
  }

  hidden() {
    const { x, em, hTop, hRow } = this;
    const row = (index) => ({ y: hTop + index * hRow, height: hRow, middle: hTop + (index + 0.5) * hRow });
    return svg("g", { class: "hidden given" },
      this.step.hidden.map((value, index) => this.cells(x.h, row(index), [value], { format: fixed, size: 2.8 * em })),
      svg("rect", { x: x.h - 0.5, y: hTop - 0.5, width: 2.8 * em, height: this.width * hRow, rx: 2, class: "outline given" }));
  }

  outputRow(word, row) {
    const { x, em, replay } = this;
    const candidate = this.step.candidates.find((each) => each.word === word);
    const isWritten = this.written.includes(candidate);
    return svg("g", { class: `w2 ${candidate?.role ?? ""}`, "data-word": this.words[word] },
      this.tip("W2", word, replay.outputs[word]),
      this.cells(x.w2, row, replay.outputs[word], { format: isWritten && fixed }),
      row.legible && this.text(x.names, row.middle, this.name(word, 4), "name", "start"),
      isWritten && [this.outline(x.w2, row, candidate.role), this.ribbon(x.w2, row, x.h + 2.8 * em, candidate.role)],
      candidate && this.prediction(row, candidate));
  }

  prediction(row, { score, probability, error }) {
    const { x, em } = this;
    const [length, inset] = [3 * em, row.height > 6 ? 0.18 * row.height : 0];
    const bar = { x: x.bar + 0.3 * em, y: row.y + inset, height: row.height - 2 * inset };
    return [
      svg("rect", { ...bar, width: length, class: "track" }),
      svg("rect", { ...bar, width: length * Math.max(0, probability), class: "bar" }),
      row.legible && [
        this.text(x.bar - 0.2 * em, row.middle, fixed(score), "score", "end"),
        this.text(x.error - 0.1 * em, row.middle, percent(Math.max(0, probability), { finest: 0 }), "probability", "end"),
        this.text(x.end, row.middle, signed(error), "error", "end"),
      ],
    ];
  }

  update() {
    const { x, em, step, written, band, line } = this;
    const row = (index) => ({ y: band + index * line, height: line, middle: band + (index + 0.5) * line });
    const note = (at, index, drop, content, anchor = "start") => this.text(at, row(index).middle + drop * em, content, "note", anchor);
    const change = { format: signed, scale: Math.max(...[step, ...written].flatMap((each) => each.change).map(Math.abs), 0.05) };
    const [unwritten, shared] = [step.candidates.length - written.length, step.given.length > 1];
    return [
      svg("path", { d: `M0,${band - 0.35 * em}H${x.end}`, class: "rule" }),
      this.text(0, row(0).middle + 0.1 * em, "Update", "heading", "start"),
      note(0, 1, 0.3, `rate ${fixed(step.rate, 3)}`),
      svg("g", { class: "w1-change given" }, this.cells(x.w1, row(0), step.change, change), this.outline(x.w1, row(0), "given")),
      note(x.w1, 1, 0.3, shared ? "is added to each given word's row:" : `is added to the row of “${this.name(step.given[0], 5)}”:`),
      note(x.w1, 2, 0.45, `rate × Σ error × W2 row${shared ? ` ÷ ${step.given.length}` : ""}`),
      written.map(({ word, role, change: values }, index) => svg("g", { class: `w2-change ${role}`, "data-word": this.words[word] },
        this.cells(x.w2, row(index), values, change),
        this.text(x.names, row(index).middle, this.name(word, 4), "name", "start"),
        note(x.score + 0.2 * em, index, 0, MOVES[role] ?? "moves away from h"))),
      note(x.w2 - 0.5 * em, 2, 0.45, "rate × error × h", "end"),
      unwritten > 0 && note(x.w2 - 0.5 * em, 3, 0.3, `and ${unwritten} more rows`, "end"),
    ];
  }
}

export function drawNetwork(node, replay, em) {
  const drawing = new Drawing(sizeOf(node), replay, em);
  replace(node,
    drawing.headings(),
    drawing.inputRows.map(([word, row]) => drawing.inputRow(word, row)),
    drawing.outputRows.map(([word, row]) => drawing.outputRow(word, row)),
    drawing.hidden(),
    drawing.update());
}
