// Which losses may be compared, and what the runs that are shown come to.

import { fixed } from "../frame/numbers.js";

const DIFFERENCES = { task: "tasks", vocabulary: "vocabularies", text: "held-out texts" };
const last = ({ loss }) => loss.at(-1);

/** The hidden-word test is one task, whatever the runs were trained on. */
export function comparability(runs, { hidden = false } = {}) {
  if (!runs.length) return { alike: true, sentence: "" };
  const differing = Object.keys(DIFFERENCES)
    .filter((name) => !(hidden && name === "task") && new Set(runs.map(({ about }) => about[name])).size > 1)
    .map((name) => DIFFERENCES[name]);
  if (differing.length) {
    const causes = new Intl.ListFormat("en-GB").format(differing);
    const sentence = `Not comparable: the runs have different ${causes}, so a lower loss need not be a better model.`;
    return { alike: false, sentence };
  }
  if (hidden && new Set(runs.map(({ frequencies }) => frequencies)).size > 1) {
    return { alike: false, sentence: "Only roughly comparable: the runs were tested on different samples of tokens." };
  }
  const sentence = hidden
    ? "The same tokens for every run. A masked model sees both sides of one, and the others only what comes before it; but it learns from fewer tokens a step."
    : runs.length > 1 && "Comparable: the runs share their task, their vocabulary and their held-out text.";
  return { alike: true, sentence: sentence || "" };
}

export function comparisonNotice(runs) {
  if (!runs.length) return "Tick runs to lay them over each other, or press Start to add a live one.";
  const ranked = (some, part) => some.filter((run) => run[part].step.length).sort((a, b) => last(a[part]) - last(b[part]));
  const figure = (run, part) => fixed(last(run[part]));
  const tested = ranked(runs, "hidden");
  const cheat = tested.find((run) => run.about.task === "leaking" && last(run.hidden) > last(run.heldOut) + 1);
  if (cheat) {
    const verdict = last(cheat.hidden) > cheat.frequencies ? "worse than" : "against";
    return `The leaking model's loss falls to ${figure(cheat, "heldOut")} because it sees its answers. Hide them, and it scores `
      + `${figure(cheat, "hidden")}, ${verdict} ${fixed(cheat.frequencies)} for token frequencies alone.`;
  }
  const isFair = tested.length > 1 && tested.length === runs.length && comparability(tested, { hidden: true }).alike;
  const part = isFair ? "hidden" : "heldOut";
  const order = ranked(runs, part);
  if (order.length < 2) return "One run so far: tick another, or press Start to add a live one.";
  if (!isFair && !comparability(runs).alike) {
    return "These losses measure different things: compare the shapes of the curves, not their heights.";
  }
  const [best, worst] = [order[0], order.at(-1)];
  const isLevel = best[part].step.at(-1) === worst[part].step.at(-1);
  return `On the same ${isFair ? "hidden tokens" : "held-out text"}, `
    + `“${best.label}” has the lowest loss, ${figure(best, part)}, `
    + `and “${worst.label}” the highest, ${figure(worst, part)}${isLevel ? "" : ", though after unequal steps"}.`;
}
