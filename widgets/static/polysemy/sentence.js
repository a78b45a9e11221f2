// A sentence arrives as `parts`: gaps and words in turn. `at` is the first and last marked word.

import { colour, el } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";

export const textOf = (point) => point.parts.join("");
export const isTyped = (point) => point.id.startsWith("t");
export const lacking = ({ word }) => `This sentence has no “${word}”.`;
export const colourOf = (point) => (isTyped(point) ? "var(--lab-ink)" : colour(point.sense));

/** [before, word, after] */
export function around({ parts, at }) {
  const [start, end] = [2 * at[0] + 1, 2 * at[1] + 2];
  return [parts.slice(0, start), parts.slice(start, end), parts.slice(end)].map((run) => run.join(""));
}

export function marked(point, word) {
  return el("mark", { style: `--sense: ${colourOf(point)}` }, word);
}

/** The selected sentence in large type. `onWord(position, word)` answers a click on any word. */
export function drawStrip(node, sentence, onWord) {
  const [first, last] = sentence.at ?? [];
  refill(node, sentence.parts.map((part, index) => {
    if (index % 2 === 0) return part;
    const position = (index - 1) / 2;
    const chosen = position >= first && position <= last;
    const look = { style: chosen && `--sense: ${colourOf(sentence)}` };
    return pick(position, chosen, () => chosen || onWord(position, part), look, part);
  }));
  node.classList.toggle("long", textOf(sentence).length > 105);
  const chosen = node.querySelector("[aria-pressed=true]");
  node.scrollTop = chosen && node.scrollHeight > node.clientHeight + 4 ? chosen.offsetTop - 2 : 0;
}
