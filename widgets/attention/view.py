"""The Attention view."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from lab.errors import ModelError
from lab.progress import Progress, silent
from widgets.attention import saved_details
from widgets.attention.settings import MINI_HEAD, SENTENCE, AttentionSettings, Tab
from widgets.frame import openings
from widgets.frame.packing import to_gzipped_json
from widgets.frame.questions import Answer
from widgets.frame.registry import BERT, GPT_1, STAND_INS, ModelSource, Registry, label
from widgets.frame.runners import Runner
from widgets.frame.view import Data, View

if TYPE_CHECKING:
    from lab.data.fetching.sources import Source
    from widgets.attention.picture import Painter


class Attention(View[AttentionSettings]):
    """Every attention head of a model, from thumbnails down to q·k.

    `model` and `compare` are Models or anything that `lab.load` takes. `pair` is sentence B of
    the same input. `compare` and `other`, a second model and a second sentence, appear on the
    Compare tab. `treebank` is scored for the Syntax tab. `layer` and `head` count from 1.

    `tab` is "heads", "compare", "query", "block", "off", "mixing", "syntax" or "bertviz". `words`
    joins each word's pieces, and `hide_special` leaves out [CLS], [SEP] and the like.
    """

    NAME = "attention"
    TITLE = "Attention"
    QUESTION = "Where does each word look, and why?"
    _DOWNLOADS = {"model": BERT}  # noqa: RUF012 (never changed)
    _CHOSEN = (
        *({"model": each, "text": SENTENCE, "tab": "heads"} for each in (BERT, STAND_INS[BERT])),
        {"model": GPT_1, "layer": 4, "head": 2},
    )
    _YIELDS_ONCE = True
    _own_painter: "Painter"

    def __init__(
        self,
        model: "ModelSource | None" = None,
        text: str = SENTENCE,
        pair: str | None = None,
        *,
        compare: "ModelSource | None" = None,
        other: str | None = None,
        treebank: "Source | None" = None,
        layer: int = AttentionSettings.layer,
        head: int = AttentionSettings.head,
        words: bool = False,
        hide_special: bool = False,
        tab: Tab | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        settings = {
            **registry.opening(self._DOWNLOADS, model=model),
            "text": text,
            "pair": pair or "",
            "compare": "" if compare is None else registry.name(compare),
            "other": other or "",
            "treebank": "" if treebank is None else registry.source_name(treebank),
            "layer": layer,
            "head": head,
            "words": words,
            "hide_special": hide_special,
            "tab": tab or ("syntax" if treebank is not None else "heads"),
        }
        if compare is not None or other:
            settings |= {"tab": tab or "compare", "other_layer": layer, "other_head": head}
        super().__init__(AttentionSettings().updated(settings), registry, runner)

    def _needs(self, settings: AttentionSettings) -> list[str]:
        return [settings.model, settings.compare]

    def _stand_ins(self, settings: AttentionSettings, names: Collection[str]) -> dict[str, Any]:
        changes = super()._stand_ins(settings, names)
        is_usual = (settings.layer, settings.head) == (
            AttentionSettings.layer,
            AttentionSettings.head,
        )
        if changes.get("model") == STAND_INS[BERT] and is_usual:
            changes["layer"], changes["head"] = MINI_HEAD
        return changes

    def _highest(self, settings: AttentionSettings, data: Data) -> dict[str, int]:
        first, other = data["sides"][0], data["sides"][-1]
        highest = {"layer": first["layers"], "head": first["heads"]} if first else {}
        if other:  # two heads that a small model lacks do not both become its last
            is_apart = other["heads"] < settings.other_head < settings.head
            highest["other_layer"] = other["layers"]
            highest["other_head"] = max(1, other["heads"] - is_apart)
        return highest

    def _typed(self, settings: AttentionSettings) -> list[str]:
        return [settings.text, settings.pair, settings.other]

    def _answers(self) -> dict[str, Answer]:
        return super()._answers() | {"detail": self._detail}

    def _detail(self, question: Sequence[Any], progress: Progress) -> bytes:
        with self._lock:  # so that the picture of these settings is sent before this answer
            settings = self._drawn
        if not (absent := self._absence.of(settings)):
            return _packed(self._own_painter.answers(settings, [question], progress)[0])
        if answer := openings.recorded_details(self.NAME, settings).get(_spelled(question)):
            return _packed(answer)
        raise ModelError(
            f"The recording does not hold this choice. It needs {label(absent[0])}, which is not "
            "on this computer: download that, or choose a mini under Model."
        )

    def _libraries(self) -> dict[str, bytes]:
        return {question: _packed(answer) for question, answer in self._details().items()}

    def _details_to_record(self) -> dict[str, Any]:
        return self._details(only_selected=True)

    def _details(self, *, only_selected: bool = False) -> dict[str, Any]:
        with self._lock:
            settings, data = self._drawn.with_local_of(self._wanted), self.data
        if self._absence.of(settings):
            return openings.recorded_details(self.NAME, settings)
        questions = saved_details.questions(settings, data, only_selected=only_selected)
        answers = self._own_painter.answers(settings, questions, silent)
        return dict(zip(map(_spelled, questions), answers, strict=True))


def _spelled(question: Sequence[Any]) -> str:
    return " ".join(map(str, question))


def _packed(answer: Any) -> bytes:
    return to_gzipped_json(answer, level=1)
