"""What a view does while a published model is not on this computer.

It shows a recording if there is one. Any other change waits for the model, or runs on a mini until
the model is there.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Generic

from lab.progress import Progress
from lab.weights.released import download, is_downloaded
from widgets.frame.registry import STAND_INS, SUGGESTED, label
from widgets.frame.settings import S, Settings


def absent_among(names: Iterable[str]) -> list[str]:
    """Those that have a stand-in. Any other model is downloaded when it is first used."""
    whole = dict.fromkeys(name.removeprefix("static:") for name in names)
    return [name for name in whole if name in STAND_INS and not is_downloaded(name)]


def stand_ins_for(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    """The changes that put a mini in place of each of these settings' absent models."""
    models = {name: getattr(settings, name, "") for name in names}
    return {
        name: model.replace(absent, STAND_INS[absent])
        for name, model in models.items()
        for absent in absent_among([model])
    }


def waiting_sentence(absent: list[str]) -> str:
    called, verb = " and ".join(map(label, absent)), "are" if absent[1:] else "is"
    return f"This waits for {called}, which {verb} not on this computer yet."


class Absence(Generic[S]):
    """`needs` gives the models that a picture uses."""

    def __init__(self, needs: Callable[[S], Iterable[str]]) -> None:
        self._needs = needs
        self.waiting: dict[str, Any] = {}  # changes that were asked for, and could not be drawn
        self._replaced: dict[str, tuple[Any, Any]] = {}  # for a setting: its value, and the mini's

    def of(self, settings: S) -> list[str]:
        return absent_among(self._needs(settings))

    def admit(
        self,
        shown: S,
        wanted: S,
        changes: Mapping[str, Any],
        *,
        again: bool,
        recording: Callable[[S], object],
    ) -> tuple[S, list[str]]:
        """Take the browser's changes, from `shown` to `wanted`, together with those that wait.

        Gives the settings to draw and, if nothing can be drawn yet, the models that it waits for.
        """
        before = shown.computed()
        new = {name: value for name, value in wanted.computed().items() if value != before[name]}
        waiting = {**self.waiting, **changes}
        if not (again or new or (self.waiting and changes.keys() & before.keys())):
            if self.waiting:
                self.waiting = waiting
            return wanted, []
        self.end(new.keys())
        whole = wanted.updated(waiting)
        # Choosing a model in a menu, which shows its size, asks for its download.
        absent = [name for name in self.of(whole) if name not in new.values()]
        if not absent:
            return whole, []
        if self.of(wanted) and (again or not recording(wanted)):
            self.waiting = waiting
            return shown, absent
        if whole.computed() != wanted.computed():
            self.waiting = waiting
        return wanted, []

    def stand_in(self, settings: S, changes: dict[str, Any]) -> S:
        self._replaced |= {name: (getattr(settings, name), changes[name]) for name in changes}
        return settings.updated(changes)

    def best(self, shown: S) -> S:
        """The settings to go on to, once their models are here."""
        settings = shown.updated(self.waiting) if self.waiting else shown
        now = settings.to_json()
        real = {name: own for name, (own, mini) in self._replaced.items() if now[name] == mini}
        return settings.updated(real) if real.keys() & settings.computed().keys() else settings

    def end(self, settings: Collection[str] | None = None) -> None:
        """Nothing waits any more, and these settings, or all, have been chosen afresh."""
        self.waiting = {}
        for name in list(self._replaced) if settings is None else settings:
            self._replaced.pop(name, None)

    def described(self, shown: S) -> dict[str, Any]:
        """For the front end."""
        absent = self.of(self.best(shown))
        offered = self.of(shown.updated(self.waiting)) if self.waiting else []
        return {
            "absent": [[name, *SUGGESTED[name]] for name in absent],
            "waiting": self.waiting,
            "offer": " and ".join(dict.fromkeys(STAND_INS[name] for name in offered)),
        }

    def download(self, shown: S, progress: Progress) -> None:
        for name in self.of(self.best(shown)):
            download(name, progress)
