"""ULMFiT's second stage: the language model reads the task's own text, without its labels.

Departures: the task's words are added to the vocabulary, where the paper replaces it, so that a
word which the few labelled texts lack keeps its vector. The stage follows the classifier's
schedule and discriminative rates, with a peak of its own and no unfreezing.
"""

import json
import math
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tokenizers
from filelock import BaseFileLock, FileLock, Timeout

from lab.data.corpus import Corpus
from lab.errors import LabError
from lab.finetuning.backbones import copy_of, mean_row
from lab.finetuning.layered import Layered, Layers
from lab.finetuning.settings import Tuning
from lab.model import Model
from lab.models.own_modules import own_module
from lab.models.ulmfit import Ulmfit
from lab.pretraining.recipe import find_recipe
from lab.pretraining.run import Pretraining
from lab.pretraining.tokenizers import count_words
from lab.progress import Progress
from lab.storage import cache_entry, fingerprint
from lab.text.tokenizer import PieceTokenizer
from lab.training.layer_rates import LayerRates
from lab.training.objective import Objective, Slice, Tensors, TrainingError
from lab.training.process_group import join_process_group
from lab.weights import runs
from lab.weights.alterations import altered_parts
from lab.weights.tensor_files import read_tensors

_LEAST_COUNT, _MOST_NEW_WORDS = 2, 30_000
_BATCH, _LENGTH = 16, 32
_MOST_KEPT = 4


def with_new_words(parent: Model, corpus: Corpus, progress: Progress) -> tuple[Model, int]:
    """Known words keep their rows, and each new word starts as the mean row."""
    if not isinstance(parent.backbone, Ulmfit):
        return parent, 0  # pieces and characters spell any word
    assert isinstance(parent.tokenizer, PieceTokenizer)
    counts: Counter[str] = count_words(corpus, parent.tokenizer.backend, progress)
    stored = json.loads(parent.tokenizer.backend.to_str())
    ids = stored["model"]["vocab"]
    new = [word for word in counts if counts[word] >= _LEAST_COUNT and word not in ids]
    new = sorted(new, key=lambda word: (-counts[word], word))[:_MOST_NEW_WORDS]
    ids |= {word: number for number, word in enumerate(new, len(ids))}
    model = copy_of(parent, new_tokens=len(new), new_rows=mean_row)
    roles = {role: parent.tokenizer.token(each) for role, each in parent.tokenizer.roles.items()}
    model.tokenizer = PieceTokenizer(tokenizers.Tokenizer.from_str(json.dumps(stored)), roles)
    return model, len(new)


class _Rescheduled(Layered):
    """A pretraining objective under fine-tuning's rates."""

    def __init__(self, inner: Objective, model: Model, rates: LayerRates, decay: float) -> None:
        super().__init__()
        self.inner, self.rates, self.decay = inner, rates, decay
        self.rows, self.weights, self.clip = inner.rows, inner.weights, inner.clip
        self.perplexity_of, self.row_bytes = inner.perplexity_of, inner.row_bytes
        groups = model.backbone.layer_groups()
        # A table that is also the decoder learns with the top, or its new words hardly would.
        self._lower = groups[0 if "characters" in model.offers else 1 : -1][::-1]

    def layers(self) -> Layers:
        lower = {each for group in self._lower for each in group}
        top = [each for each in self.parameters() if each not in lower]
        return [[each for each in group if each.requires_grad] for group in (top, *self._lower)]

    def draw(self, step: int, rows: range) -> Slice:
        return self.inner.draw(step, rows)

    def held_out(self, rows: int) -> Iterator[Slice]:
        return self.inner.held_out(rows)

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        return self.inner.forward(tensors, carried)


class _LanguageModelRun(Pretraining):
    def __init__(self, tuning: Tuning, claim: object, *given: Any, **options: Any) -> None:
        self._tuning, self._claim = tuning, claim  # the claim ends with this object
        super().__init__(*given, **options)

    def _new_objective(self) -> Objective:
        rates = replace(self._tuning.rates(1, 1, 1), peak=self.settings.rate, thaw_every=0)
        return _Rescheduled(super()._new_objective(), self.model, rates, self._tuning.decay)


def language_model_run(
    parent: Model, identity: str, corpus: Corpus, tuning: Tuning, **options: Any
) -> Pretraining:
    """It is kept in the cache, so that it can be resumed, and is done once for all the runs that
    start alike. `identity` stands for the parent's weights."""
    families = ("ulmfit", "gpt", "bert", "elmo")
    family = next((each for each in families if find_recipe(each).accepts(parent)), None)
    if family is None:
        raise TrainingError(f"{parent.name} has no language model.")
    tokens = sum(len(parent.tokenizer.encode(each).ids) for each in corpus.sentences())
    steps = math.ceil(tuning.lm_epochs * tokens / (_BATCH * _LENGTH))
    settings: dict[str, Any] = {
        "batch": _BATCH,
        "length": min(_LENGTH, parent.backbone.context or _LENGTH),
    }
    if family == "bert":
        settings["next_sentence"] = False  # a task's texts are often single sentences
    if tuning.lm_rate:
        settings["rate"] = tuning.lm_rate
    schedule = tuning.schedule, tuning.cut, tuning.ratio, tuning.divisor, tuning.decay
    text = len(parent.tokenizer), corpus.fingerprint
    key = fingerprint(identity, text, steps, settings, schedule, options["seed"])
    folder = cache_entry("language-models", key)
    _forget_all_but_the_latest(folder)
    is_alone = join_process_group(options["device"]).size == 1
    claim = _claim(key) if is_alone else None
    if claim:
        _forget_if_damaged(folder)
    has_code = options.get("schedule") or own_module(parent.backbone) or altered_parts(parent)
    if (claim or not is_alone) and not has_code:  # a folder holds none, so its key cannot tell
        options |= {"out": folder, "resume": True}
    options |= settings | {"start_from": parent, "steps": steps}
    return _LanguageModelRun(tuning, claim, family, corpus, **options)


def _claim(key: str) -> BaseFileLock | None:
    """None while another run uses that folder: this one then does without the cache."""
    lock = FileLock(cache_entry("claims", key), thread_local=False)
    try:
        lock.acquire(timeout=0)
    except (Timeout, OSError):
        return None
    return lock


def _forget_if_damaged(folder: Path) -> None:
    with suppress(LabError, OSError):
        runs.load_run(folder)
        read_tensors(folder / runs.CHECKPOINT)
        return
    shutil.rmtree(folder, ignore_errors=True)  # only now: the error kept the files mapped


def _forget_all_but_the_latest(wanted: Path) -> None:
    with suppress(OSError):  # another process is doing the same
        others = [each for each in wanted.parent.iterdir() if each != wanted]
        for old in sorted(others, key=lambda each: -each.stat().st_mtime)[_MOST_KEPT:]:
            shutil.rmtree(old)
