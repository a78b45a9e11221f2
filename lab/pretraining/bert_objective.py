"""BERT's tasks (`bert.py`) as the loop takes them: in padded batches, a slice at a time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from lab.model import Model
from lab.models.backbone import Batch
from lab.plugins import Plugin, PluginError
from lab.pretraining import bert
from lab.pretraining.bert_pairs import Chunks
from lab.pretraining.bert_settings import BertTraining
from lab.pretraining.order import shuffled
from lab.pretraining.packed import first_places, top_layer
from lab.pretraining.recipe import Text
from lab.pretraining.transformer import TransformerObjective
from lab.text import masking
from lab.text.pieces import describe_vocabulary
from lab.text.pmi import count_collocations
from lab.training.objective import Slice, Tensors, TrainingError, chance

_ROWS_TRIED = 200


class BertObjective(TransformerObjective):
    def __init__(self, model: Model, text: Text, settings: BertTraining, seed: int) -> None:
        self.is_masked = settings.objective == "masked"
        super().__init__(model, settings, settings.mask_rate if self.is_masked else 1.0)
        self.settings, self.seed = settings, seed
        self.word_head, *others = settings.head_names
        self.words = "masked_word" if self.is_masked else "next_word"
        self.weights, self.perplexity_of = dict.fromkeys([self.words, *others], 1.0), (self.words,)
        if not settings.pairs and (pooler := getattr(model.backbone, "pooler", None)):
            pooler.requires_grad_(False)  # nothing here would give it a gradient

        roles, self.vocabulary = model.tokenizer.roles, describe_vocabulary(model.tokenizer)
        training, held_out = text.tokens(model.tokenizer)
        marks = settings.length, roles["cls"], roles["sep"]
        self.chunks = Chunks(training, *marks, pairs=settings.pairs, short=settings.short_rows)
        self.held_chunks = Chunks(held_out, *marks, pairs=settings.pairs, short=0.0)
        if not (len(self.chunks) and len(self.held_chunks)):
            raise TrainingError("The corpus has too few tokens to hold some out: give more text.")
        collocations = None
        if settings.masking == "pmi":
            counted = training.ids, training.sentence_starts, self.vocabulary
            collocations = count_collocations(*counted, progress=text.progress)
        self.masking = masking.Recipe(
            settings.masking, settings.mask_rate, settings.mask_shares, collocations=collocations
        )

    def mask_with(self, strategy: Plugin) -> None:
        """It is tried on the first rows, so that most faults show before the run starts."""
        if not self.is_masked:
            raise TrainingError(f"{strategy.title} needs the objective masked: choose that.")
        self.masking = replace(self.masking, strategy=strategy)
        tried = [self.draw(0, range(self.rows)), *islice(self.held_out(_ROWS_TRIED), 1)]
        if not any(each.counts[self.words] for each in tried):
            raise PluginError(
                f"{strategy.title} returned no position to guess in any of the first rows, "
                "so there is nothing to learn: choose some."
            )

    def draw(self, step: int, rows: range) -> Slice:
        count = len(self.chunks)
        chosen = [shuffled(self.seed, count, step * self.rows + row)[1] for row in rows]
        return self._slice(self.chunks, chosen, [chance(self.seed, step, row) for row in rows])

    def held_out(self, rows: int) -> Iterator[Slice]:
        """The masks do not depend on the seed, so that runs can be compared."""
        for first in range(0, len(self.held_chunks), rows):
            chosen = list(range(first, min(first + rows, len(self.held_chunks))))
            yield self._slice(self.held_chunks, chosen, [chance(0, each) for each in chosen])

    def _slice(self, chunks: Chunks, chosen: list[int], dice: list[Generator]) -> Slice:
        rows = [chunks.row(number, rng) for number, rng in zip(chosen, dice, strict=True)]
        lengths = np.array([len(row.ids) for row in rows])
        width = min(self.settings.length, -(-int(lengths.max()) // 8) * 8)  # GPUs like eights
        ids = np.full((len(rows), width), self.vocabulary.pad_id or 0, dtype=np.int64)
        places, targets, spans = [], [], []  # places count through the rows, end to end
        for number, (row, rng) in enumerate(zip(rows, dice, strict=True)):
            if self.is_masked:
                cloze = bert.hide_words(row.ids, self.vocabulary, rng, self.masking)
            else:
                cloze = bert.next_words(row.ids)
            ids[number, : len(cloze.read)] = cloze.read
            places.append(cloze.places + number * width)
            targets.append(cloze.targets)
            spans.append(cloze.spans + number * width)

        real, seconds = np.arange(width) < lengths[:, None], np.array([row.second for row in rows])
        arrays: dict[str, Any] = {
            "ids": ids,
            "real": real,
            "segments": (real & (np.arange(width) >= seconds[:, None])).astype(np.int64),
            "places": np.concatenate(places),
            "targets": np.concatenate(targets),
        }
        counts = dict.fromkeys(self.weights, len(arrays["places"]))
        if self.settings.pairs:
            arrays["labels"] = np.array([row.label for row in rows], dtype=np.int64)
            counts["next_sentence"] = len(rows)
        if self.settings.span_boundary:
            starts, ends = np.concatenate(spans).T
            arrays["edges"] = np.repeat(np.stack([starts - 1, ends]), ends - starts, axis=1)
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return Slice(tensors, counts, int(lengths.sum()))

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        batch = Batch(tensors["ids"], tensors["real"], tensors["segments"])
        firsts = first_places(batch.ids)
        read = [tensors["places"], firsts, tensors.get("edges", firsts).flatten()]
        top = top_layer(self.backbone, batch, torch.cat(read))  # (batch, token, width)
        asked = tensors["places"], tensors["targets"]
        sums = {self.words: bert.masked_word_loss(self.heads[self.word_head], top, *asked)}
        if self.settings.pairs:
            head: Any = self.heads["next_sentence"]
            sums["next_sentence"] = bert.next_sentence_loss(head, top, tensors["labels"])
        if self.settings.span_boundary:
            head = self.heads["span_boundary"]
            sums["span_boundary"] = bert.span_boundary_loss(head, top, *asked, tensors["edges"])
        return sums, {}

    def rate(self, step: int, steps: int) -> float:
        return bert.learning_rate(step, steps, self.settings.rate, self.warm_up(steps))

    def optimiser(self) -> torch.optim.Optimizer:
        return bert.optimiser(self, self.backbone, self.settings)
