// The numbers behind the picture: a row for each model, layer and use.

import { range } from "../frame/numbers.js";
import { around, textOf } from "./sentence.js";

export function table({ points, senses, models }) {
  const rows = [[
    "model", "layer", "use", "word", "sense", "sentence", "x", "y",
    "nearest_uses", "nearest_use_cosines", "nearest_words", "nearest_word_cosines",
    "layer_separation", "majority_baseline", "layer_self_similarity", "layer_anisotropy",
  ]];
  const joined = (values, show) => [...values].map(show).join(" ");
  const cosine = (value) => value.toFixed(4);
  for (const { name, layers, positions, sentences, words, ...curves } of models) {
    for (let layer = 0; layer < layers; layer++) {
      points.forEach((point, index) => rows.push([
        name, layer, point.id, around(point)[1], senses[point.sense]?.name, textOf(point),
        ...positions.row(layer, index),
        joined(sentences.indices.row(layer, index), (other) => points[other].id),
        joined(sentences.cosines.row(layer, index), cosine),
        words && joined(words.indices.row(layer, index), (word) => words.names[word]),
        words && joined(words.cosines.row(layer, index), cosine),
        curves.separation?.[layer], curves.majority, curves.selfSimilarity?.[layer], curves.anisotropy[layer],
      ]));
    }
  }
  return rows;
}

/** The numbers of some maps. `layersOf(model)` are those that are drawn. */
export function positions({ points, senses }, models, layersOf) {
  const rows = (model, layer) => points.map((point, index) => [
    model.name, layer, senses[point.sense]?.name, textOf(point), ...model.positions.row(layer, index), model.separation?.[layer]]);
  return [["model", "layer", "sense", "sentence", "x", "y", "layer_separation"], ...models.flatMap((model) => layersOf(model).flatMap((layer) => rows(model, layer)))];
}

export const curveRows = ({ layers, separation, majority, selfSimilarity }) => [
  ["layer", "right sense", "majority", "self-similarity"],
  ...range(layers).map((layer) => [layer, separation?.[layer], majority, selfSimilarity?.[layer]]),
];

/** The neighbours of one use at some layers. `nameOf(index)` is a neighbour's word or sentence. */
export const neighbourRows = (found, layers, use, nameOf) => [
  ["layer", "rank", "neighbour", "cosine"],
  ...(found && use !== null ? layers : []).flatMap((layer) => [...found.indices.row(layer, use)]
    .map((index, rank) => [layer, rank + 1, nameOf(index), found.cosines.at(layer, use, rank)])),
];
