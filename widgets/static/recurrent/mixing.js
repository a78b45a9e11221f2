// The arithmetic of the scalar mix, from the dot products of lab/analysis/mixed_layers.py.

import { range } from "../frame/numbers.js";

/** A weight of `off` stands for minus infinity: even a trace of a layer would break every tie. */
export function softmax(weights, off) {
  const isAllOff = weights.every((weight) => weight <= off);
  const raised = weights.map((weight) => (weight > off || isAllOff ? Math.exp(weight) : 0));
  const sum = raised.reduce((a, b) => a + b);
  return raised.map((value) => value / sum);
}

/** For each layer alone, the share of uses whose nearest other use has their sense. */
export function rightByLayer(data) {
  return data.layers.map((own) => new Mixing(data, data.layers.map((layer) => Number(layer === own))).senses().right);
}

export class Mixing {
  constructor(data, shares) {
    Object.assign(this, { data, shares });
    this.factors = data.pairs.map(([i, j]) => shares[i] * shares[j]);
  }

  dot(terms) { return this.factors.reduce((sum, factor, pair) => sum + factor * terms[pair], 0); }

  vector(use, gamma) {
    const { vectors } = this.data;
    const layers = this.shares.map((_, layer) => vectors.row(use, layer));
    return range(vectors.shape[2]).map((at) => gamma * this.shares.reduce((sum, share, layer) => sum + share * layers[layer][at], 0));
  }

  /** [word, cosine], the nearest first. */
  nearest(use, count) {
    const { names, toWords, wordSquares, askedSquares, asked } = this.data;
    const [own, beside] = [this.dot(askedSquares.row(use)), new Set(asked[use].beside)];
    return names
      .map((name, word) => [name, this.dot(toWords.row(use, word)) / Math.sqrt(own * this.dot(wordSquares.row(word)))])
      .filter(([name]) => !beside.has(name))
      .sort((a, b) => b[1] - a[1])
      .slice(0, count);
  }

  /** The mean cosine for each two senses, and how often a use's nearest other use has its sense. */
  senses() {
    const { among, labels, senses } = this.data;
    const lengths = labels.map((_, use) => Math.sqrt(this.dot(among.row(use, use))));
    const [sums, counts] = [0, 0].map(() => senses.map(() => senses.map(() => 0)));
    let right = 0;
    labels.forEach((own, use) => {
      const others = range(labels.length).filter((other) => other !== use)
        .map((other) => [labels[other], this.dot(among.row(use, other)) / (lengths[use] * lengths[other])]);
      for (const [sense, cosine] of others) {
        sums[own][sense] += cosine;
        counts[own][sense]++;
      }
      const best = Math.max(...others.map(([, cosine]) => cosine));
      const nearest = others.filter(([, cosine]) => cosine > best - 1e-6);
      right += nearest.filter(([sense]) => sense === own).length / nearest.length;
    });
    return { means: sums.map((row, a) => row.map((sum, b) => sum / counts[a][b])), right: right / labels.length };
  }
}
