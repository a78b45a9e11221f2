"""The vectors of typed uses. Each sentence is read once, however often its map is fitted afresh."""

from collections.abc import Sequence

from lab.analysis.occurrences import use_vector
from lab.data.corpora.uses import Use
from lab.model import Model
from lab.progress import Progress
from lab.trace import Floats


class TypedVectors:
    def __init__(self) -> None:
        self._known: dict[Use, Floats] = {}

    def of(self, model: Model, uses: Sequence[Use], progress: Progress) -> dict[Use, Floats]:
        """Each is (layer, 1, width). Those of any other uses are forgotten."""
        unread = [use for use in uses if use not in self._known]
        texts = list(dict.fromkeys(use.text for use in unread))
        for done, (index, trace) in enumerate(model.read_many(texts) if texts else (), 1):
            for use in unread:
                if use.text == texts[index]:
                    self._known[use] = use_vector(trace, use)[:, None]
            if done < len(texts):
                progress(f"Reading {len(texts):,} sentences", done / len(texts))
        self._known = {use: self._known[use] for use in uses}
        return dict(self._known)
