"""What fine-tuning costs: how far each layer moves, and how much worse the language model gets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from lab.data.gallery import everyday_sentences
from lab.data.rows import Examples
from lab.finetuning.backbones import storable
from lab.finetuning.trial import Trial
from lab.model import Model
from lab.progress import Progress
from lab.tasks.masked_words import cannot_guess
from lab.text.words import Span

_EVERY_SENTENCE, _EVERY_TOKEN = 4, 6  # every sixth token is about BERT's 15%
_TOKENS_AT_ONCE = 256


def paired_weights(parent: Model, model: Model) -> list[list[tuple[Tensor, Tensor]]]:
    """Each weight before and after, layer by layer from the bottom. New tokens' rows are left out,
    and so is a part that only one of the two has, such as a pooler."""
    names = {weight: name for name, weight in parent.backbone.named_parameters()}
    after = dict(model.backbone.named_parameters())
    return [
        [
            (old.detach(), after[names[old]].detach()[: len(old)].to(old.device))
            for old in group
            if names[old] in after
        ]
        for group in parent.backbone.layer_groups()
    ]


def drift(parent: Model, model: Model) -> list[float]:
    """‖W - W₀‖ / ‖W₀‖ for each layer, from the top down."""
    found = []
    for pairs in paired_weights(parent, model):
        moved = sum(float(torch.dist(old, new)) ** 2 for old, new in pairs)
        found.append((moved / sum(float(old.norm()) ** 2 for old, _ in pairs)) ** 0.5)
    return found[::-1]


class Guesses(NamedTuple):
    """One for each token that is asked for."""

    log_chances: Tensor  # of the right token
    best: Tensor  # the id of the likeliest


class GeneralText:
    """Everyday sentences, scored by the model's own pretraining task. The tokens, the masks and
    the words to choose among stay the parent's, so that every loss compares with its loss."""

    def __init__(self, parent: Model) -> None:
        self.head = next(
            (n for n in ("lm", "previous_word", "both_ways") if n in parent.offers), ""
        )
        is_masked = cannot_guess(parent) is None
        shift = 0 if is_masked else -1 if self.head == "previous_word" else 1
        encoded = [(text, parent.tokenizer.encode(text)) for text in _sentences()]
        self.encodings, self.places, self.targets = [], [], []
        self.blanks: list[tuple[str, Span]] = []  # each target's sentence, and its characters there
        fitting = (each for each in encoded if _fits(parent, len(each[1].ids)))
        for row, (text, encoding) in enumerate(fitting):
            ids = list(encoding.ids)
            for place, token in enumerate(encoding.ids):
                is_chosen = not is_masked or (row + place) % _EVERY_TOKEN == 0
                if is_chosen and encoding.parts[place] == 0 and 0 <= place - shift < len(ids):
                    self.places.append((row, place - shift))
                    self.targets.append(token)
                    self.blanks.append((text, encoding.offsets[place]))
                    ids[place] = parent.tokenizer.roles["mask"] if is_masked else token
            self.encodings.append(replace(encoding, ids=ids))
        self.vocabulary = None if self.head == "both_ways" else len(parent.tokenizer)
        self._parent = parent

    @torch.no_grad()
    def guesses(self, model: Model) -> Guesses | None:
        """None for a model that predicts no words. A published classifier has lost the head that
        guessed them, so it borrows its parent's."""
        if not (self.head and self.targets):
            return None
        lender = model if self.head in model.heads else self._parent
        rows, places = torch.tensor(self.places).T
        states = model.backbone(model.batch(self.encodings)).states[-1][rows, places]
        targets, log_chances, best = torch.tensor(self.targets), [], []
        for some, right in zip(*(x.split(_TOKENS_AT_ONCE) for x in (states, targets)), strict=True):
            scores = lender.heads[self.head](some.to(lender.device)).float().cpu()
            scores = scores[:, 0] if self.head == "both_ways" else scores[:, : self.vocabulary]
            log_chances.append(scores.log_softmax(dim=1).gather(1, right[:, None])[:, 0])
            best.append(scores.argmax(dim=1))
        return Guesses(torch.cat(log_chances), torch.cat(best))

    def loss(self, model: Model) -> float | None:
        """In nats for each token."""
        guesses = self.guesses(model)
        return None if guesses is None else -float(guesses.log_chances.mean())


def _sentences() -> Sequence[str]:
    return everyday_sentences()[::_EVERY_SENTENCE]


def _fits(model: Model, tokens: int) -> bool:
    return tokens <= (model.backbone.context or tokens)


class WatchedTrial(Trial):
    """Each look also measures drift and forgetting, and each step notes the optimiser's rates."""

    def __init__(self, parent: Model, train: Examples, held: Examples, **options: Any) -> None:
        super().__init__(parent, train, held, **options)
        self.parent, self._general = storable(parent), GeneralText(parent)
        self.drifts: list[list[float]] = []  # (look, layer)
        self.general_losses: list[float | None] = []
        self.used: list[list[float]] = []  # (step, depth)

    def _look(self, progress: Progress) -> None:
        super()._look(progress)
        self.drifts.append(drift(self.parent, self.model))
        self.general_losses.append(self._general.loss(self.model))

    def _stepped(self) -> None:
        assert self.run.state.optimiser is not None
        rates = {group["depth"]: group["lr"] for group in self.run.state.optimiser.param_groups}
        self.used.append([rates[depth] for depth in sorted(rates)])
