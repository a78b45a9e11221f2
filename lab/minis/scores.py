"""What a mini's card reports. Nothing here is chosen on the data that it is scored on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from lab.analysis.occurrences import cut_to_fit
from lab.analysis.probes import commonest_tag_accuracy, probe_accuracy, tagging_accuracy
from lab.analysis.sense_accuracy import accuracy_by_layer, ambiguous_words, commonest_senses
from lab.analysis.senses import majority_share
from lab.analysis.trigram import Ids, Trigram
from lab.analysis.word_scores import analogy_score, similarity_score
from lab.data.corpora.uses import Use
from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.data.gallery import gallery_entry
from lab.data.search import find_uses
from lab.model import Model, Origin
from lab.pretraining import gpt, ulmfit
from lab.pretraining.elmo import BothWays
from lab.pretraining.run import Pretraining
from lab.training.measures import evaluate
from lab.training.objective import Objective
from lab.training.state import State

TAGGED_SENTENCES = 8000


@dataclass(frozen=True)
class Score:
    name: str
    value: float
    method: str
    beside: dict[str, float]  # what it is to be compared with


def scores(model: Model, run: Pretraining) -> Iterator[Score]:
    """`model` is the mini as it is shipped, and `run` its training, opened again."""
    if "context" not in model.offers:
        yield from word_scores(model)
        return
    twin = random_twin(run)
    yield from sense_scores(model, twin)
    yield frozen_score(model, twin)
    if "characters" in model.offers:
        yield tagging_score(model, twin)
    if run.made["family"] != "bert":
        yield perplexity_score(model, run)


def word_scores(model: Model) -> Iterator[Score]:
    for name, pairs in (("WordSim-353", "wordsim353"), ("SimLex-999", "simlex999")):
        found = similarity_score(model, pairs)
        yield Score(name, found.spearman, f"Spearman, on the {found.asked} pairs that it knows", {})
    tally = analogy_score(model)
    method = f"Accuracy, on the {tally.asked:,} questions within its top 30,000 words"
    yield Score("Analogies", tally.right / tally.asked, method, {})


def random_twin(run: Pretraining) -> Model:
    torch.manual_seed(0)
    network = run.recipe.network(run.settings, len(run.model.tokenizer))
    return Model(network[0], run.model.tokenizer, network[1], Origin("twin", "twin"))


def other_words(count: int = 100) -> list[list[Use]]:
    """SemCor's ambiguous words, for making choices: neither "play" nor "fan" is among them."""
    groups = ambiguous_words(open_corpus("semcor"), words=count, uses=40)
    spelled = [uses[0].text[uses[0].start : uses[0].end].lower() for uses in groups]
    pairs = zip(groups, spelled, strict=True)
    return [uses for uses, word in pairs if not word.startswith(("play", "fan"))]


def sense_scores(model: Model, twin: Model) -> Iterator[Score]:
    others = [[cut_to_fit(model, use) for use in uses] for uses in other_words()]
    layers = [int(np.argmax(accuracy_by_layer(each, others))) for each in (model, twin)]
    tests = {"SemCor “play”": commonest_senses(find_uses(open_corpus("semcor"), "play").uses, 4)}
    for word in ("play", "fan"):
        if entry := gallery_entry(word):
            tests[f"Gallery “{word}” (model-labelled)"] = list(entry.uses)
    for name, whole in tests.items():
        uses = [cut_to_fit(model, use) for use in whole]
        own, random = (
            accuracy_by_layer(each, [uses])[layer]
            for each, layer in zip((model, twin), layers, strict=True)
        )
        majority = majority_share([str(use.sense) for use in uses])
        method = (
            f"Sense of the nearest of {len(uses)} uses, centred, at layer {layers[0]} "
            f"(random weights: {layers[1]}), the best on other SemCor words"
        )
        yield Score(name, own, method, {"majority": majority, "random weights": random})


def frozen_score(model: Model, twin: Model) -> Score:
    train, test = (read_examples("trec", split=split) for split in ("train", "test"))
    own, random = (
        float(np.mean([probe_accuracy(each, train.sample(500, seed), test) for seed in range(3)]))
        for each in (model, twin)
    )
    method = "Frozen, a linear probe on every layer's mean; three samples of 500 labels"
    return Score("TREC", own, method, {"random weights": random})


def tagging_score(model: Model, twin: Model) -> Score:
    train = read_examples("ud-ewt", split="train").sample(TAGGED_SENTENCES, 0)
    dev = read_examples("ud-ewt", split="dev")
    own, random = (tagging_accuracy(each, train, dev) for each in (model, twin))
    beside = {"commonest tag": commonest_tag_accuracy(train, dev), "random weights": random}
    method = f"Frozen, a linear probe on all layers, from {len(train):,} training sentences"
    return Score("Parts of speech, ud-ewt dev", own, method, beside)


def perplexity_score(model: Model, run: Pretraining) -> Score:
    objective = run.recipe.objective(model, run.text, run.settings, run.plan.seed)
    plan = replace(run.plan, held_out_tokens=10**9, precision="fp32")
    found = evaluate(State(objective, plan, run.state.world))
    ids, held_ids = _as_predicted(objective)
    trigram = Trigram(ids, len(model.tokenizer)).perplexity(held_ids)
    own = math.exp(found.parts[objective.perplexity_of[0]])
    method = f"Left to right, on all {found.tokens:,} held-out tokens; lower is better"
    return Score("Perplexity", own, method, {"Kneser-Ney trigram": trigram})


def _as_predicted(objective: Objective) -> list[Ids]:
    """The training and the held-out text, with their markers and unknown words."""
    if isinstance(objective, gpt.NextWord):
        return [each.astype(np.int64) for each in (objective.ids, objective.held_ids)]
    assert isinstance(objective, BothWays | ulmfit.NextWord)
    start = np.zeros(1, dtype=np.int64)
    parts = [each.read(start, len(each) - 1)[0] for each in (objective.stream, objective.held)]
    if isinstance(objective, BothWays):  # it reads more words than it can predict
        return [np.where(ids < objective.vocabulary, ids, objective.unknown) for ids in parts]
    return parts
