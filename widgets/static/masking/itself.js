// Three attention masks, and the paths by which the answer can reach the state that guesses it.

import { choice, panel, segments, textBox } from "../frame/controls.js";
import { clamp, el, replace } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { lattice } from "./lattice.js";
import { plural } from "./parts.js";

const TITLES = {
  "left-to-right": "GPT: left to right",
  "both-ways": "Both ways, with no [MASK]",
  masked: "BERT: both ways, with [MASK]",
};

export function itselfScreen(page) {
  const sides = Object.entries(TITLES).map(([name, title]) => {
    const side = { ...panel("path", title), verdict: el("p", { class: "verdict" }) };
    side.root.dataset.reader = name;
    side.root.append(side.verdict);
    return side;
  });
  const root = el("div", { class: "screen itself" }, sides.map((side) => side.root));
  const answerIn = (data) => clamp(page.settings.answer, 1, data.labels.length - 1);

  function drawVerdict(node, { name, leaks }, paths, answer) {
    const { depth } = page.settings;
    const moved = leaks && depth < leaks.shape[1] ? leaks.at(answer, depth) : null;
    const safe = name === "masked" ? "The answer is not in the input" : "No path from the answer";
    node.classList.toggle("leaking", paths > 0);
    replace(node, el("b", {}, paths ? `It sees itself by ${plural(paths, "path")}` : safe), el("br"),
      el("small", {}, moved == null
        ? "Not measured with this model"
        : `Swap it: the guessing state moves ${percent(moved)}`));
  }

  function draw(data) {
    const [answer, { depth }] = [answerIn(data), page.settings];
    root.dataset.depth = depth;
    data.readers.forEach((reader, index) => {
      const { content, verdict } = sides[index];
      const { picture, paths } = lattice({
        reader, answer, depth, labels: data.labels, em: page.em,
        width: content.clientWidth, height: content.clientHeight, onPick: (at) => page.set({ answer: at }),
      });
      replace(content, picture);
      drawVerdict(verdict, reader, paths, answer);
    });
    const word = `“${data.labels[answer]}”`;
    const isCut = data.allTokens > data.labels.length;
    const lesson = depth === 1
      ? `With one layer, reading both ways is safe: nothing carries ${word} to its own guess. Now choose 2 layers.`
      : `Orange states have read ${word}. Both ways, it reaches its own guess through the others. `
        + "So GPT hides the future, and BERT the word.";
    const warning = `Only the first ${data.labels.length} of ${data.allTokens} tokens are drawn and read: `
      + "type a shorter text to see all.";
    page.notice(isCut ? warning : lesson, { urgent: isCut });
    page.credit(data.readers[0].leaks ? `The movements are those of ${data.label}'s own weights, run under each mask` : "");
  }

  const table = ({ readers, labels }) => [
    ["reader", "position", "token", "state moves in layer 1", "in layer 2", "in layer 3",
      ...labels.map((label) => `may read ${label}`)],
    ...readers.flatMap(({ name, mask, leaks }) => labels
      .map((label, at) => [name, at, label, ...[1, 2, 3].map((layer) => leaks?.row(at)[layer] ?? ""), ...mask.row(at)])),
  ];

  const tokens = () => (page.data?.labels ?? []).map((label, at) => [at, label]).slice(1);
  const controls = [
    textBox(page, "phrase", "Text"),
    choice(page, "answer", "Answer", tokens),
    segments(page, "depth", "Layers", [1, 2, 3].map((depth) => [depth, plural(depth, "layer")])),
  ];
  return { controls, root, draw, table };
}
