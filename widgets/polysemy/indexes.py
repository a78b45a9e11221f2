"""The indexes of other words behind a Polysemy view: whole, or as far as they have come."""

from collections.abc import Sequence

from lab.analysis.lexicon import Indexing, Lexicon
from lab.model import Model
from lab.progress import Progress
from lab.trace import Trace

_FIRST_SENTENCES = 150
_SLOW_WEIGHTS = 2 * 10**7  # with fewer, the whole index comes so soon that a part would flicker


class Index:
    """`words` is the best that can be shown for now. The sentences that are read for the map go
    into the index too, so its first words come with the map."""

    def __init__(self, model: Model, sentences: Sequence[str] | None) -> None:
        self.words: Lexicon | None = None
        self._indexing: Indexing | None = Indexing(model, sentences)
        weights = sum(each.numel() for each in model.backbone.parameters())
        self._is_slow = weights - model.backbone.embedding_table().numel() > _SLOW_WEIGHTS

    def add(self, trace: Trace) -> None:
        if self._indexing:
            self._indexing.add(trace)

    def begin(self, progress: Progress, *, in_part: bool) -> None:
        """Find what words can be had at once."""
        if not self._indexing:
            return
        if self._indexing.is_stored(progress):
            self.finish(progress)
        elif in_part and self._is_slow and not self.words:
            self.words = self._indexing.so_far(_FIRST_SENTENCES, progress)

    def finish(self, progress: Progress) -> bool:
        """It says whether the words are new."""
        if not self._indexing:
            return False
        self.words, self._indexing = self._indexing.whole(progress), None
        return True
