"""From settings to the data of the one screen that is open."""

from collections.abc import Iterator
from dataclasses import replace

from lab.errors import TextError
from lab.progress import Progress
from widgets.frame.registry import Registry
from widgets.frame.view import Data
from widgets.masking import blanks, draws, pieces
from widgets.masking.context import ScreenContext
from widgets.masking.settings import MaskingSettings

_SCREENS = {
    "input": pieces.input_screen,
    "vocabulary": pieces.vocabulary_screen,
    "draw": draws.draw_screen,
    "strategies": draws.strategies_screen,
    "blanks": blanks.blanks_screen,
    "itself": blanks.itself_screen,
    "next": blanks.next_screen,
}


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._memory: dict[object, object] = {}
        self._shown: MaskingSettings | None = None

    def pictures(self, settings: MaskingSettings, progress: Progress) -> Iterator[Data]:
        first, second = settings.pair
        shown = replace(settings, first=first, second=second)
        context = ScreenContext(shown, self._registry, progress, self._memory)
        try:
            screen = _SCREENS[settings.tab](context)
        except TextError as error:
            if not self._only_opens_a_screen(settings):
                raise
            screen = {"explanation": str(error)}  # the box to mend the text in is on this screen
        self._shown = settings
        yield {"tab": settings.tab, "models": context.used, **screen}

    def _only_opens_a_screen(self, settings: MaskingSettings) -> bool:
        shown = self._shown
        return shown is not None and (
            replace(shown, tab=settings.tab).computed() == settings.computed()
        )
