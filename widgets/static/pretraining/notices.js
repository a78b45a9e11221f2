// What to notice about a run at one step. Every claim is worked out from its numbers.

import { brief, count, fixed, percent } from "../frame/numbers.js";
import { isWord, titled, upTo } from "./parts.js";

const at = (curve, step) => (curve.step[0] <= step ? curve.loss[upTo(curve.step, step)] : NaN);

/** The probe's word whose probability has grown most, if it has grown to speak of. */
function learned({ probe }, index) {
  if (!probe) return null;
  const gain = (place) => (isWord(probe.tokens[place]) && probe.right.at(index, place) - probe.right.at(0, place)) || 0;
  const best = probe.tokens.reduce((found, _, place) => (gain(place) > gain(found) ? place : found), 0);
  if (gain(best) < 0.1) return null;
  return `“${probe.tokens[best]}” has gone from ${percent(probe.right.at(0, best), { finest: 0 })} to ${percent(probe.right.at(index, best), { finest: 0 })}`;
}

/** The top guess at every place of the probe, if they are all the same. */
function onlyGuess({ probe }, index) {
  const guesses = (probe?.askers ?? []).flatMap((asker, place) => (asker < 0 ? [] : probe.words[probe.guesses.at(index, place, 0)]));
  return guesses.length > 4 && new Set(guesses).size === 1 && guesses[0];
}

export function runNotice(run, index) {
  if (run.failure) return [run.failure, { urgent: true }];
  const { training, heldOut, hidden } = run;
  const step = run.snapshots[index];
  if (step === 0) return ["Before the first step, the model knows nothing of context: it has only its starting weights."];
  const [seen, held] = [at(training, step), at(heldOut, step)];
  if (run.about.task === "leaking" && at(hidden, step) > held + 1) {
    return [`It sees the token that it must guess, so its loss is down to ${fixed(held, 1)}. With the answer hidden `
      + `it is ${fixed(at(hidden, step), 1)}; knowing only token frequencies gives ${fixed(run.frequencies, 1)}.`];
  }
  const passes = training.tokens[upTo(training.step, step)] / run.corpusTokens;
  const lowest = Math.min(...heldOut.loss.slice(0, upTo(heldOut.step, step) + 1));
  const gained = learned(run, index);
  const start = gained ? `${gained}. ` : "";
  if (passes >= 2 && held > 1.15 * seen) {
    const sign = held > 1.03 * lowest ? `has risen to ${fixed(held, 1)}` : `is still ${fixed(held, 1)}`;
    return [`${start}${gained ? "But after" : "After"} ${Math.round(passes)} passes it is memorising this small corpus: `
      + `training loss is ${fixed(seen, 1)}, while held-out loss ${sign}.`];
  }
  const always = onlyGuess(run, index);
  if (always && held < 0.97 * heldOut.loss[0]) {
    return [`So far it has learned little but which tokens are common: whatever the context, it guesses “${always}”.`];
  }
  if (held < 0.97 * heldOut.loss[0]) {
    return [`${start}On text that it never trains on, the loss has fallen from ${fixed(heldOut.loss[0], 1)} to ${fixed(held, 1)}.`
      + ` ${gained ? "Click any token." : "Watch the probe's guesses."}`];
  }
  return [`${start}Each step nudges the weights towards the answers in one batch. The held-out loss has not yet fallen much.`];
}

export function runCredit(run) {
  const what = `${titled(run.about)}, ${brief(run.parameters)} parameters, on ${run.about.corpus} (${brief(run.corpusTokens)} tokens)`;
  if (run.state === "recorded") return `An example recorded by “${run.command}”: ${what}. Start trains a new one.`;
  const state = run.state === "training" && run.speed ? `${count(run.speed)} tokens/s` : run.state;
  return [`${run.name}: ${what}; ${state}.`, ...run.notes].join(" ");
}
