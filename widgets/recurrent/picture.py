"""The data of the five screens. Each is worked out again only when its own settings change."""

from collections.abc import Callable, Iterator
from functools import partial

from lab.analysis.spelling import one_word
from lab.errors import ModelError, TextError
from lab.progress import Progress
from lab.text.checks import check_text
from lab.text.words import split_words
from widgets.frame.latest import Latest
from widgets.frame.registry import Registry, describe
from widgets.frame.view import Data
from widgets.recurrent import mix, screens
from widgets.recurrent.settings import MINI, MOST_WORDS, RecurrentSettings


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._kept = Latest()

    def pictures(self, settings: RecurrentSettings, progress: Progress) -> Iterator[Data]:
        text, words = settings.text, split_words(check_text(settings.text, "sentence"))
        if len(words) > MOST_WORDS:
            raise TextError(f"The sentence has {len(words)} words: keep to {MOST_WORDS} or fewer.")
        spelling, entry = one_word(settings.spelling), mix.entry_of(settings.word)
        model = self._registry.get(settings.model, progress)
        if "context" not in model.offers:
            raise ModelError(f"{model.name} has no LSTM and no layers: choose a contextual model.")
        # ELMo was released without its softmax, so the mini shows how it guessed.
        cannot_guess = "characters" in model.offers and "both_ways" not in model.offers
        guesser = self._registry.get(MINI, progress) if cannot_guess else model
        cell = self._registry.plugin(settings.own) if settings.own else None
        own = mix.own_use(text, entry)
        work: dict[str, tuple[object, Callable[[], Data]]] = {
            "gates": ((text, cell), lambda: screens.gates(model, text, cell)),
            "fading": (text, lambda: screens.fading(model, text)),
            "directions": (text, lambda: screens.directions(guesser, text)),
            "spelling": (spelling, lambda: screens.spelling(model, spelling, progress)),
            "mix": ((entry.word, own), lambda: mix.screen(model, entry, own, progress)),
        }
        data: Data = {"models": [describe(model)], "words": words}
        for name, (depends_on, make) in work.items():
            key = model.fingerprint, depends_on
            data[name] = self._kept(name, key, partial(_or_explanation, make, progress))
        yield data


def _or_explanation(make: Callable[[], Data], progress: Progress) -> Data:
    progress("Reading the sentence", None)
    try:
        return make()
    except ModelError as error:  # the other screens may still suit this model
        return {"explanation": f"{error} Layer mix takes any model with layers."}
