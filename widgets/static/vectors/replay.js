// A run that Python recorded. The tables at any step are the first ones plus the updates so far.

import { range } from "../frame/numbers.js";

export class Replay {
  constructor(data) {
    this.data = data;
    this.length = data.places.shape[0];
    this.width = data.start.shape[2];
    this.groupOf = data.words.map((_, word) => data.groups.findIndex((group) => group.includes(word)));
    this.order = [...data.groups.flat(), ...range(data.words.length).filter((word) => this.groupOf[word] < 0)];
    this.rewind();
  }

  rewind() {
    const table = (which) => this.data.words.map((_, word) => Float64Array.from(this.data.start.row(which, word)));
    [this.at, this.inputs, this.outputs] = [0, table(0), table(1)];
  }

  /** Bring `inputs` and `outputs` to what a step finds. */
  seek(step) {
    if (step < this.at) this.rewind();
    const { given, candidates, hidden, errors, rate, input_change: change } = this.data;
    const add = (row, counts, factor) =>
      counts.forEach((value, index) => {
        row[index] += factor * value;
      });
    for (; this.at < step; this.at++) {
      const [h, error] = [hidden.counts.row(this.at), errors.counts.row(this.at)];
      const factor = rate.counts.at(this.at) * rate.unit * errors.unit * hidden.unit;
      candidates.row(this.at).forEach((word, index) => add(this.outputs[word], h, factor * error[index]));
      for (const word of given.row(this.at))
        if (word >= 0) add(this.inputs[word], change.counts.row(this.at), change.unit);
    }
  }

  /** Every number of the step that comes next. */
  get step() {
    const { data, at } = this;
    const row = ({ counts, unit }) => Array.from(counts.row(at), (value) => value * unit);
    const one = ({ counts, unit }) => counts.at(at) * unit;
    const [sentence, centre, position] = data.places.row(at);
    const target = data.sentences[sentence][position];
    const [hidden, scores, errors, rate] = [row(data.hidden), row(data.scores), row(data.errors), one(data.rate)];
    const candidates = Array.from(data.candidates.row(at), (word, index) => ({
      word,
      role: word === target ? "target" : data.sampled ? "noise" : "other",
      score: scores[index],
      error: errors[index],
      probability: (word === target) - errors[index],
      change: hidden.map((value) => rate * errors[index] * value),
    }));
    const given = [...data.given.row(at)].filter((word) => word >= 0);
    return {
      sentence,
      centre,
      position,
      target,
      given,
      hidden,
      candidates,
      rate,
      loss: one(data.loss),
      change: row(data.input_change),
    };
  }
}
