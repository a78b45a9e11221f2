"""From settings to the data of all four screens, so that changing screens needs no Python."""

from collections.abc import Callable, Iterator

from lab.analysis.word_space import UnknownWordError, WordSpace
from lab.errors import ModelError
from lab.progress import Progress
from widgets.frame.latest import Latest
from widgets.frame.registry import Registry, describe
from widgets.frame.view import Data
from widgets.vectors import words
from widgets.vectors.settings import VectorsSettings
from widgets.vectors.training import training_options, training_screen


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._kept = Latest()

    def pictures(self, settings: VectorsSettings, progress: Progress) -> Iterator[Data]:
        options = training_options(settings)
        training = self._kept("training", options, lambda: training_screen(options, progress))
        model = self._registry.get(settings.model, progress)
        progress("Listing the model's words", None)
        version = settings.model, model.fingerprint, settings.skip_rare
        space: WordSpace = self._kept(
            "space", version, lambda: WordSpace(model, skip_rare=settings.skip_rare)
        )

        def screen(make: Callable[..., Data], *asked: str) -> Data:
            def explained() -> Data:
                # Were these errors, a model that lacks one opening word could never be chosen.
                try:
                    return make(model, space, *asked)
                except UnknownWordError as error:
                    return words.unknown_word(space, error)
                except ModelError as error:
                    return {"explanation": str(error)}

            progress("Measuring cosines", None)
            found: Data = self._kept(make.__name__, (version, asked), explained)
            return found

        question = settings.a, settings.b, settings.c, settings.expected
        yield {
            "models": [describe(model)],
            "size": space.vectors.shape,
            "rare": len(space.rare),
            "eligible": int(space.eligible.sum()),
            "training": training,
            "neighbours": screen(words.neighbours_screen, settings.word),
            "analogies": screen(words.analogy_screen, *question),
            "senses": screen(words.senses_screen, settings.ambiguous, settings.sentence),
        }
