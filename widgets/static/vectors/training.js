// Training: one step opened up, beside the map and the loss of the whole run.

import { chart } from "../frame/chart.js";
import { panel } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { dots, line } from "../frame/marks.js";
import { fixed, percent, range } from "../frame/numbers.js";
import { WordMap } from "./map.js";
import { drawNetwork } from "./network.js";
import { trainingControls } from "./options.js";
import { drawingIn, listed } from "./parts.js";
import { Player } from "./player.js";
import { Replay } from "./replay.js";
import { drawTape } from "./tape.js";

const READABLE_MS = 250; // while it plays, the numbers change no more often than this

/** The loss over the whole run, drawn strongly as far as the step, where its value is given back. */
function drawLoss(page, host, size, { data: { curve }, at, length }) {
  const high = Math.ceil(Math.max(...curve.map(([, loss]) => loss))) || 1;
  const past = curve.filter(([step]) => step <= at);
  chart(page, host, {
    label: "The loss over the run", size, margins: { top: 0.45, right: 0.4 },
    across: { low: 0, high: length - 1, ticks: [] }, up: { low: 0, high, ticks: [0, high] },
    marks: [line(curve, { colour: "line", width: 2 }), line(past, { colour: "accent", width: 2 }), dots(past.slice(-1), { colour: "accent" })],
  });
  return past.at(-1)[1];
}

function advice(replay, player) {
  const { words, groups, at_home: atHome } = replay.data;
  const { given, target, candidates } = replay.step;
  const grouped = groups.flat().length;
  if (player.playing || replay.at === replay.length - 1) {
    if (!grouped)
      return "No two words here have much the same neighbours. Repeat a sentence with one word changed, and see where the two go.";
    return (
      `Words that keep the same company share a colour. ${atHome.at(replay.at)} of ${grouped} now have ` +
      `a nearest word of their own colour; at the start, ${atHome.at(0)} did.`
    );
  }
  const { probability } = candidates.find(({ role }) => role === "target");
  const guess = `Given ${listed(given.map((word) => `“${words[word]}”`))}, the network gives “${words[target]}” ${percent(probability)}.`;
  if (replay.at === 0)
    return `${guess} The vectors are still random: press Play, and watch the words sort themselves.`;
  const rows = candidates.length < words.length ? `Only ${candidates.length} of the` : "All";
  return `${guess} ${rows} ${words.length} rows of W2 are scored and moved.`;
}

function table(replay, { words }) {
  const { step, width } = replay;
  const row = (part, word, values, rest = ["", "", "", ""]) => [
    replay.at + 1,
    part,
    words[word] ?? "",
    ...rest,
    ...values,
  ];
  const outcome = ({ role, score, probability, error }) => [role, score, probability, error];
  return [
    [
      "step",
      "part",
      "word",
      "role",
      "score",
      "probability",
      "error",
      ...range(width).map((index) => `dimension ${index + 1}`),
    ],
    ...replay.inputs.map((values, word) => row("W1", word, values)),
    row("h", -1, step.hidden),
    ...replay.outputs.map((values, word) => row("W2", word, values)),
    ...step.given.map((word) => row("W1 update", word, step.change, ["given", "", "", ""])),
    ...step.candidates.map((each) => row("W2 update", each.word, each.change, outcome(each))),
  ];
}

export function trainingScreen(page) {
  const panels = {
    network: panel("network-panel"),
    map: panel("map-panel", "Map of W1"),
    loss: panel("loss-panel", "Loss"),
  };
  const network = drawingIn(panels.network, "One training step, from the one-hot vector to the update", "network");
  const map = new WordMap(page, drawingIn(panels.map, "Map of the word vectors", "map"));
  panels.map.root.table = () => [["word", "x", "y"], ...map.marks.map(({ word }) => [replay.data.words[word], ...map.place(word)])];
  const tape = el("div", { class: "tape" });
  const player = new Player(page, paint);
  let replay;
  let lossSize;
  let opened = { at: -1, time: 0 };

  function paint() {
    if (!replay || !network.isConnected) return;
    replay.seek(player.step);
    player.show();
    map.show(player.playing && page.settings.speed > 1 ? null : replay.step);
    const mean = drawLoss(page, panels.loss.content, lossSize, replay);
    if (player.playing && (opened.at === replay.at || performance.now() - opened.time < READABLE_MS)) return;
    opened = { at: replay.at, time: performance.now() };
    drawTape(tape, replay);
    drawNetwork(network, replay, page.em);
    panels.loss.aside.textContent = `this step ${fixed(replay.step.loss)} · running mean ${fixed(mean)}`;
    page.notice(advice(replay, player));
  }

  function draw(data) {
    if (data.key !== replay?.data.key) {
      replay = new Replay(data);
      player.length = replay.length;
      map.load(replay);
    }
    map.measure();
    lossSize = [panels.loss.content.clientWidth, panels.loss.content.clientHeight];
    panels.map.aside.textContent = replay.width > 2 ? "directions, projected on a plane" : "both numbers, exactly";
    const origin = data.built_in ? " The text is model-written." : "";
    page.credit(`Words of one colour have like neighbours in the text; the network is not told.${origin}`);
    paint();
  }

  const root = el(
    "div",
    { class: "screen training" },
    tape,
    Object.values(panels).map((each) => each.root),
    player.root,
  );
  return { controls: trainingControls(page), root, draw, table: (data) => table(replay, data), stop: () => player.pause() };
}
