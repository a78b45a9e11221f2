// One step from left to right: one-hot, W1, h, W2, the prediction and its error; below, the update.

import { colour, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { fixed, percent, signed } from "../frame/numbers.js";
import { heat, sizeOf } from "./parts.js";

const TYPE = 0.8; // em
const SOFTMAX_ROWS = 4; // of the many rows that a softmax changes, so many are written out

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

export function drawNetwork(node, replay, em) {
  const [room, height] = sizeOf(node);
  const { words, largest, sampled, cbow } = replay.data;
  const { step, width } = replay;
  const x = columns(room, em, width);
  const bySize = (a, b) => (b.role === "target") - (a.role === "target") || Math.abs(b.error) - Math.abs(a.error);
  const written = sampled ? step.candidates : step.candidates.toSorted(bySize).slice(0, SOFTMAX_ROWS);
  const [top, line] = [2.35 * em, 0.95 * em];
  const band = height - Math.max(written.length, 4) * line;
  const tableRoom = band - top - 0.7 * em;
  const left = rows(replay.order, new Set(step.given), top, tableRoom, em);
  const right = rows(replay.order, new Set(written.map(({ word }) => word)), top, tableRoom, em);

  const text = (at, y, content, className = "", anchor = "middle") =>
    svg("text", { x: at, y: y + 0.35 * TYPE * em, class: className, "text-anchor": anchor }, content);
  const name = (word, space) => shortened(words[word], space * em, TYPE * em, 600);

  function cells(at, { y, height: tall, middle }, values, { scale = largest, format, size = x.cell }) {
    const isTight = format && textWidth("−0.00", TYPE * em) > size + 1;
    const short = (value) => format(value, Math.abs(value) < 0.995 ? 2 : 1).replace(/\b0\./, ".");
    return [...values].map((value, index) => {
      const { colour: hue, strength } = heat(value, scale);
      const box = { x: at + index * size, y, width: size - 1, height: tall - (tall > 6 ? 1 : 0) };
      return [
        svg("rect", { ...box, class: hue, "fill-opacity": (0.04 + 0.6 * strength).toFixed(2) }),
        format && text(box.x + size / 2, middle, isTight ? short(value) : format(value), "number"),
      ];
    });
  }
  const outline = (at, row, role) =>
    svg("rect", {
      x: at - 1,
      y: row.y - 0.5,
      width: width * x.cell + 1,
      height: row.height,
      rx: 2,
      class: `outline ${role}`,
    });
  const tip = (table, word, values) =>
    svg("title", {}, `${table}[${words[word]}] = ${[...values].map((value) => fixed(value)).join("  ")}`);

  const hRow = 1.7 * em;
  const hTop = top + (tableRoom - width * hRow) / 2;
  /** A ribbon between a row of a table and the whole of h. */
  function ribbon(from, row, to, role) {
    const [bend, bottom] = [(from + to) / 2, hTop + width * hRow];
    const d =
      `M${from},${row.y}C${bend},${row.y} ${bend},${hTop} ${to},${hTop}V${bottom}` +
      `C${bend},${bottom} ${bend},${row.y + row.height} ${from},${row.y + row.height}Z`;
    return svg("path", { d, class: `ribbon ${role}` });
  }

  function inputRow([word, row]) {
    const times = step.given.filter((each) => each === word).length;
    const share = step.given.length > 1 && times ? `${times}/${step.given.length}` : times;
    return svg(
      "g",
      { class: `w1 ${times ? "given" : ""}`, "data-word": words[word] },
      tip("W1", word, replay.inputs[word]),
      svg("rect", {
        x: x.hot - 0.35 * em,
        y: row.y,
        width: 0.22 * em,
        height: row.height,
        fill: colour(replay.groupOf[word]),
        opacity: replay.groupOf[word] < 0 ? 0 : 1,
      }),
      times > 0 &&
        svg("rect", { x: x.hot + 0.15 * em, y: row.y, width: 1.7 * em, height: row.height, rx: 3, class: "hot" }),
      row.legible && [
        text(x.hot - 0.55 * em, row.middle, name(word, 3.9), "name", "end"),
        text(x.hot + em, row.middle, share, "bit"),
      ],
      cells(x.w1, row, replay.inputs[word], { format: times && fixed }),
      times > 0 && [outline(x.w1, row, "given"), ribbon(x.w1 + width * x.cell, row, x.h, "given")],
    );
  }

  function prediction(row, { score, probability, error }) {
    const [length, inset] = [3 * em, row.height > 6 ? 0.18 * row.height : 0];
    const bar = { x: x.bar + 0.3 * em, y: row.y + inset, height: row.height - 2 * inset };
    return [
      svg("rect", { ...bar, width: length, class: "track" }),
      svg("rect", { ...bar, width: length * Math.max(0, probability), class: "bar" }),
      row.legible && [
        text(x.bar - 0.2 * em, row.middle, fixed(score), "score", "end"),
        text(x.error - 0.1 * em, row.middle, percent(Math.max(0, probability), { finest: 0 }), "probability", "end"),
        text(x.end, row.middle, signed(error), "error", "end"),
      ],
    ];
  }

  function outputRow([word, row]) {
    const candidate = step.candidates.find((each) => each.word === word);
    const isWritten = written.includes(candidate);
    return svg(
      "g",
      { class: `w2 ${candidate?.role ?? ""}`, "data-word": words[word] },
      tip("W2", word, replay.outputs[word]),
      cells(x.w2, row, replay.outputs[word], { format: isWritten && fixed }),
      row.legible && text(x.names, row.middle, name(word, 4), "name", "start"),
      isWritten && [outline(x.w2, row, candidate.role), ribbon(x.w2, row, x.h + 2.8 * em, candidate.role)],
      candidate && prediction(row, candidate),
    );
  }

  const heading = (at, title, note, anchor) => [
    text(at, 0.55 * em, title, "heading", anchor),
    text(at, 1.55 * em, note, "note", anchor),
  ];
  const bandRow = (index) => ({ y: band + index * line, height: line, middle: band + (index + 0.5) * line });
  const change = {
    format: signed,
    scale: Math.max(...[step.change, ...written.map((each) => each.change)].flat().map(Math.abs), 0.05),
  };
  const unwritten = step.candidates.length - written.length;
  const shared = step.given.length > 1;

  replace(
    node,
    heading(x.hot + 1.85 * em, "One-hot", cbow ? "their mean" : "picks a row", "end"),
    heading(x.w1 + (width * x.cell) / 2, "W1", "the word vectors"),
    heading(x.h + 1.4 * em, "h", cbow ? "the rows' mean" : "that row"),
    heading(x.w2 + (width * x.cell) / 2, "W2", "a row for each neighbour"),
    heading(x.bar - 0.2 * em, "Score", "row · h", "end"),
    heading(x.bar + 2.7 * em, "Prediction", sampled ? "p: sigmoid" : "p: softmax"),
    heading(x.end, "Error", "label − p", "end"),
    [...left].map(inputRow),
    [...right].map(outputRow),
    svg(
      "g",
      { class: "hidden given" },
      step.hidden.map((value, index) =>
        cells(x.h, { y: hTop + index * hRow, height: hRow, middle: hTop + (index + 0.5) * hRow }, [value], {
          format: fixed,
          size: 2.8 * em,
        }),
      ),
      svg("rect", {
        x: x.h - 0.5,
        y: hTop - 0.5,
        width: 2.8 * em,
        height: width * hRow,
        rx: 2,
        class: "outline given",
      }),
    ),

    svg("path", { d: `M0,${band - 0.35 * em}H${room}`, class: "rule" }),
    text(0, bandRow(0).middle + 0.1 * em, "Update", "heading", "start"),
    text(0, bandRow(1).middle + 0.3 * em, `rate ${fixed(step.rate, 3)}`, "note", "start"),
    svg(
      "g",
      { class: "w1-change given" },
      cells(x.w1, bandRow(0), step.change, change),
      outline(x.w1, bandRow(0), "given"),
    ),
    text(
      x.w1,
      bandRow(1).middle + 0.3 * em,
      shared ? "is added to each given word's row:" : `is added to the row of “${name(step.given[0], 5)}”:`,
      "note",
      "start",
    ),
    text(
      x.w1,
      bandRow(2).middle + 0.45 * em,
      `rate × Σ error × W2 row${shared ? ` ÷ ${step.given.length}` : ""}`,
      "note",
      "start",
    ),
    written.map(({ word, role, change: values }, index) =>
      svg(
        "g",
        { class: `w2-change ${role}`, "data-word": words[word] },
        cells(x.w2, bandRow(index), values, change),
        text(x.names, bandRow(index).middle, name(word, 4), "name", "start"),
        text(
          x.score + 0.2 * em,
          bandRow(index).middle,
          role === "target"
            ? "target: moves towards h"
            : role === "noise"
              ? "noise: moves away from h"
              : "moves away from h",
          "note",
          "start",
        ),
      ),
    ),
    text(x.w2 - 0.5 * em, bandRow(2).middle + 0.45 * em, "rate × error × h", "note", "end"),
    unwritten > 0 && text(x.w2 - 0.5 * em, bandRow(3).middle + 0.3 * em, `and ${unwritten} more rows`, "note", "end"),
  );
}
