"""Each layer is read on its own, beside the same network with random weights. Parts of speech: a
logistic regression on each word's vector. Senses: whether a use's nearest other use of the word has
its sense, after centring. Each seed draws its own training sentences, words and random weights. A
word's senses are those of one lemma in SemCor, so they may differ in part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import torch

from lab.analysis.neighbours import unit
from lab.analysis.occurrences import backdrop, cut_to_fit, use_vector
from lab.analysis.probes import tagger, word_features
from lab.analysis.sense_accuracy import ambiguous_words
from lab.analysis.senses import majority_share, separation
from lab.data.corpora.uses import Use
from lab.data.corpus import open_corpus
from lab.data.gallery import gallery_entry, gallery_words
from lab.data.rows import Example
from lab.experiments import tasks
from lab.experiments.jobs import SEEDS, JobRunner
from lab.experiments.results import Measure, Row, row_of
from lab.experiments.scoring import mean_of, score_answers, trivial_answers
from lab.finetuning.backbones import copy_of
from lab.model import Model, Origin
from lab.progress import Progress
from lab.weights.loading import load

_MINIS = {f"{each}-mini": f"{each}-mini" for each in ("word2vec", "elmo", "ulmfit", "gpt", "bert")}
_BASE = {"BERT-base": "bert-base-uncased"}
_LARGER = {"GPT": "openai-gpt", "BERT-large": "bert-large-uncased"}
_ARMS = {"Trained": False, "Random weights": True}
_MOST_WORDS, _MOST_LETTERS = 40, 150  # so that a mini seldom has to read a sentence in halves


@dataclass(frozen=True)
class Reader:
    name: str
    is_random: bool
    seed: int

    def model(self) -> Model:
        model = load(self.name)
        if not self.is_random:
            return model
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            twin = copy_of(model, fresh=True)
        for each in twin.backbone.parameters():
            if each.dim() > 1 and not each.any():  # a table of vectors may start as zeros
                torch.nn.init.normal_(each, generator=torch.Generator().manual_seed(self.seed))
        twin.origin = Origin(f"random {self.name}", repr(self))
        return twin.to(model.device)


@dataclass(frozen=True)
class Tagging:
    reader: Reader
    task: tasks.Task

    def run(self, folder: Path, progress: Progress) -> list[Measure]:
        model = self.reader.model()
        train, test = _short(self.task.training(self.reader.seed)), _short(self.task.parts()[2])
        learned, asked = (
            np.split(word_features(model, rows, progress), model.backbone.layers + 1, axis=1)
            for rows in (train, test)
        )
        tags, right = ([tag for row in rows for tag in row.tags] for rows in (train, test))
        sentences = [number for number, row in enumerate(test) for _ in row.tags]
        found = []
        for known, unknown in zip(learned, asked, strict=True):
            progress("Probing", None)
            given = tagger().fit(known, tags).predict(unknown)
            found.append(mean_of((given == np.array(right)).tolist(), sentences))
        return found


def _short(rows: Sequence[Example]) -> list[Example]:
    short = (row for row in rows if len(row.words) <= _MOST_WORDS)
    return [row for row in short if sum(map(len, row.words)) <= _MOST_LETTERS]


@dataclass(frozen=True)
class Words:
    count: int
    uses: int
    from_gallery: bool

    def draw(self, seed: int) -> list[list[Use]]:
        if not self.from_gallery:
            return ambiguous_words(open_corpus("semcor"), self.count, self.uses, seed)
        dice, entries = (
            np.random.default_rng(seed),
            filter(None, map(gallery_entry, gallery_words())),
        )
        pools = [entry.uses for entry in entries][: self.count]
        return [[pool[n] for n in dice.permutation(len(pool))[: self.uses]] for pool in pools]


@dataclass(frozen=True)
class Senses:
    reader: Reader
    words: Words

    def run(self, folder: Path, progress: Progress) -> list[Measure]:
        model, scores = self.reader.model(), []
        centre = backdrop(model, progress).mean
        for whole in self.words.draw(self.reader.seed):
            progress("Reading the uses", None)
            uses = [cut_to_fit(model, use) for use in whole]
            traces = dict(model.read_many([use.text for use in uses]))
            vectors = np.stack([use_vector(traces[n], use) for n, use in enumerate(uses)], axis=1)
            scores.append(separation(unit(vectors, centre), [str(use.sense) for use in uses]))
        return [mean_of(layer) for layer in zip(*scores, strict=True)]


def measure(runner: JobRunner) -> list[Row]:
    size = runner.size
    models = size.pick(_MINIS, _MINIS | _BASE, _MINIS | _BASE | _LARGER)
    whole = tasks.PARTS_OF_SPEECH
    task = size.pick(whole.sized(80, 60), whole.sized(1000, 800), whole)
    task = tasks.TAGS if size.demonstration else task
    words = Words(size.pick(8, 60, 200), size.pick(15, 40, 40), size.demonstration)
    baselines = {
        "Parts of speech": _commonest_tag(runner, task),
        "Senses": _majority(runner, words),
    }
    for name in models.values():
        load(name, device="cpu", progress=runner.progress)

    cells = list(product(reversed(models), baselines, _ARMS))  # the slowest first
    jobs = [
        Senses(reader, words) if kind == "Senses" else Tagging(reader, task)
        for model, kind, arm in cells
        for reader in (Reader(models[model], _ARMS[arm], seed) for seed in SEEDS)
    ]
    outcomes, rows = iter(runner.do("Reading each layer", jobs)), []
    for model, kind, arm in cells:
        name, by_layer = f"{kind}: {model}", zip(*[next(outcomes) for _ in SEEDS], strict=True)
        rows += [row_of(name, arm, "accuracy", own, at=at) for at, own in enumerate(by_layer)]
        if arm == "Trained":
            called, measures = baselines[kind]
            rows.append(row_of(name, called, "accuracy", measures, trivial=True))
    return rows


def _commonest_tag(runner: JobRunner, task: tasks.Task) -> tuple[str, list[Measure]]:
    pool, _, whole = task.parts()
    test = replace(whole, rows=tuple(_short(whole)))
    described = (
        f"Learned from the short ones among {len(task.training(0)):,} sentences of {task.train}, "
        f"and scored on {len(test):,} of {task.test or 'the rest'}"
    )
    runner.uses("Parts of speech", described, pool, whole)
    found = [trivial_answers(task.training(seed), test) for seed in SEEDS]
    return found[0][0], [score_answers(test, given, "accuracy") for _, given in found]


def _majority(runner: JobRunner, words: Words) -> tuple[str, list[Measure]]:
    drawn = [words.draw(seed) for seed in SEEDS]
    source = "the gallery" if words.from_gallery else "semcor"
    corpora = [] if words.from_gallery else [open_corpus(source)]
    runner.uses("Senses", f"{words.uses} uses each of {len(drawn[0])} words of {source}", *corpora)
    shares = ([majority_share([str(use.sense) for use in uses]) for uses in own] for own in drawn)
    return "Commonest sense", [mean_of(own) for own in shares]
