// The roads not taken: a column for each step, with the text's own path drawn through them.

import { replace, shortened, svg, textWidth } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";
import { shown, toBits } from "./format.js";

const ROWS = 5;

/** Each node is { text, parent, taken, faint, title }; `parent` is a row of the column before. */
function candidateColumns(steps) {
  let parent = 0;
  return steps.map(({ id, text, logp, top, chances }) => {
    const nodes = top.slice(0, ROWS).map(([other, word, probability], rank) => (
      { text: word, taken: other === id, faint: chances[rank] === 0, title: percent(probability) }));
    if (!nodes.some(({ taken }) => taken)) {
      const own = top.find(([other]) => other === id)?.[1] ?? text;
      nodes.push({ text: own, taken: true, title: `${percent(Math.exp(logp))}, from further down` });
    }
    const row = nodes.findIndex(({ taken }) => taken);
    [nodes[row].parent, parent] = [parent, row];
    return nodes;
  });
}

function beamColumns({ columns, beams }, beam) {
  return columns.map((column, step) => column.map(({ text, parent, total }, row) => {
    const through = beams.map(({ steps }) => steps[step]?.row === row);
    return {
      text, parent, taken: through[beam], faint: !through.includes(true), title: `${fixed(toBits(total), 1)} bits so far`,
      beam: through[beam] || !through.includes(true) ? beam : through.indexOf(true),
    };
  }));
}

/** Returns the column of `step`, to scroll to. */
export function drawLattice(page, host, data, { beam, step }) {
  const columns = data.method === "beam" ? beamColumns(data, beam) : candidateColumns(data.beams[0].steps);
  const size = 0.9 * page.em;
  const height = host.offsetHeight - page.em; // room for a scroll bar
  const pitch = Math.min(2.6 * size, height / Math.max(...columns.map(({ length }) => length)));
  const [gap, y] = [1.5 * size, (row) => (row + 0.5) * pitch];
  const box = Math.min(0.9 * pitch, 1.8 * size);
  const links = [];
  let [left, marked] = [2, null];
  const groups = columns.map((nodes, index) => {
    const labels = nodes.map(({ text }) => shortened(shown(text), 8 * size, size, 600));
    const width = Math.max(...labels.map((label) => textWidth(label, size, 600))) + 0.8 * size;
    const x = left;
    left += width + gap;
    const group = svg("g", { class: index === step ? "column current" : "column" },
      svg("rect", { class: "band", x: x - 2, width: width + 4, height, rx: 6 }),
      nodes.map(({ parent, taken, faint, title, beam: own = 0 }, row) => {
        const kind = taken ? "taken" : faint ? "faint" : "";
        if (index && parent !== undefined) {
          const d = `M${x - gap} ${y(parent)}C${x - gap / 2} ${y(parent)} ${x - gap / 2} ${y(row)} ${x} ${y(row)}`;
          links.push(svg("path", { class: `link ${kind}`, d }));
        }
        return svg("g", { class: `node ${kind}`, onclick: () => page.set({ step: index, beam: own }) },
          svg("title", {}, title),
          svg("rect", { x, y: y(row) - box / 2, width, height: box, rx: 5 }),
          svg("text", { x: x + width / 2, y: y(row) + 0.35 * size }, labels[row]));
      }));
    if (index === step) marked = group;
    return group;
  });
  replace(host, svg("svg", { width: left, height, "font-size": size, "aria-hidden": "true" }, links, groups));
  return marked;
}
