"""The Evidence view."""

from collections.abc import Mapping

from lab.progress import Progress
from widgets.evidence.settings import EvidenceSettings
from widgets.frame.questions import Answer
from widgets.frame.registry import Registry
from widgets.frame.runners import Runner
from widgets.frame.view import Data, View
from widgets.frame.visiting import training_turn


class Evidence(View[EvidenceSettings]):
    """Each claim of the papers beside our rerun of it, with a verdict; their tables; their costs.

    `claim` is a name such as "both-directions". `tab` is "claims", "tables", "costs" or
    "corrections", and `table` a name such as "glue".
    """

    NAME = "evidence"
    TITLE = "Evidence"
    QUESTION = "Do the papers' claims hold when we rerun them?"
    _YIELDS_ONCE = True

    def __init__(
        self,
        claim: str | None = None,
        *,
        tab: str | None = None,
        table: str | None = None,
        runner: Runner | None = None,
    ) -> None:
        given = {"claim": claim, "tab": tab or (table and "tables"), "table": table}
        settings = EvidenceSettings().updated({k: v for k, v in given.items() if v is not None})
        self._has_rerun = False  # then the recording lacks a run
        super().__init__(settings, Registry(), runner)

    def _rerun(self, question: Mapping[str, str], progress: Progress) -> None:
        """It is asked for, and is no setting, so that opening a link never starts one."""
        progress("Starting PyTorch", None)
        from lab.experiments.running import run_experiment

        with training_turn(progress) as check_time:

            def report(doing: str, share: float | None) -> None:
                check_time()
                progress(doing, share)

            run_experiment(question["study"], "quick", progress=report)
        self._has_rerun = True

    def _recorded_opening(self, settings: EvidenceSettings) -> Data | None:
        return None if self._has_rerun else super()._recorded_opening(settings)

    def _answers(self) -> dict[str, Answer]:
        return super()._answers() | {"rerun": self._rerun}
