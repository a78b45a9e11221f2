"""What ELMo's character CNN makes of one word: the letters that it notices, and the near words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lab.analysis.cache import Work, run_once
from lab.analysis.neighbours import best, unit
from lab.errors import ModelError, TextError, quoted
from lab.model import Model
from lab.models.elmo import Elmo
from lab.progress import Progress, silent
from lab.text.characters import LONGEST_WORD, spell_all
from lab.text.checks import check_text
from lab.text.words import split_words
from lab.trace import Floats
from lab.visitors import is_visitors_own

_WORDS_AT_ONCE = 512
_EXAMPLES = 3


@dataclass(frozen=True)
class Match:
    """A filter's best window. Slot 0 is the word's start marker, and its bytes follow."""

    filter: int
    start: int
    span: int
    strength: float  # in standard deviations above its mean over the known words
    examples: list[tuple[str, int]]  # the known words that it fits best, each with its start


class Speller:
    """Reads `words` once, to have something to compare a typed word with."""

    def __init__(self, model: Model, words: Sequence[str], progress: Progress = silent) -> None:
        if not isinstance(model.backbone, Elmo):
            raise ModelError(f"{model.name} reads whole words, not their letters: choose an ELMo.")
        self.model, self.cnn = model, model.backbone.encoder.cnn
        self.words = sorted(words, key=lambda word: (len(word), word))  # so that little is filler
        self.spans = [span for span, n in model.backbone.settings.filters for _ in range(n)]

        def read() -> Work:
            parts = []
            for start in range(0, len(self.words), _WORDS_AT_ONCE):
                parts.append(self._read(self.words[start : start + _WORDS_AT_ONCE]))
                yield start / len(self.words)
            vectors, scores, starts = map(np.concatenate, zip(*parts, strict=True))
            examples = best(scores.T, _EXAMPLES)[0]  # (filter, rank)
            return {
                "centre": vectors.mean(axis=0),
                "units": unit((vectors - vectors.mean(axis=0))[None])[0],
                "mean": scores.mean(axis=0),
                "spread": scores.std(axis=0) + 1e-6,
                "examples": examples,
                "starts": np.take_along_axis(starts.T, examples, axis=1),
            }

        key = ["spellings", model.fingerprint, self.words]
        doing, private = "Spelling the known words, once", is_visitors_own(model.name)
        self._known = run_once(key, read, doing, progress, private=private)

    def nearest(self, word: str, count: int) -> list[tuple[str, float]]:
        """The nearest other known words, by the cosine of centred vectors."""
        vector = self._read([word])[0] - self._known["centre"]
        indices, cosines = best(unit(vector[None])[0] @ self._known["units"].T, count + 1)
        found = zip((self.words[index] for index in indices[0]), cosines[0].tolist(), strict=True)
        return [(other, cosine) for other, cosine in found if other != word][:count]

    def matches(self, word: str, count: int) -> list[Match]:
        """The filters that stand out most, one for each window, from left to right."""
        _, (scores,), (starts,) = self._read([word])
        strengths = (scores - self._known["mean"]) / self._known["spread"]
        found: dict[tuple[int, int], Match] = {}
        for number in np.argsort(-strengths).tolist():
            window = int(starts[number]), self.spans[number]
            places = zip(*(self._known[k][number] for k in ("examples", "starts")), strict=True)
            examples = [(self.words[index], int(start)) for index, start in places]
            found.setdefault(window, Match(number, *window, float(strengths[number]), examples))
            if len(found) == count:
                break
        return [found[window] for window in sorted(found)]

    @torch.inference_mode()
    def _read(self, words: Sequence[str]) -> tuple[Floats, Floats, Floats]:
        """Each word's vector, and each filter's best score and where its window starts."""
        spellings = torch.from_numpy(spell_all(words)).to(self.model.device, torch.long)
        spellings = self.cnn.trimmed(spellings)
        tops = [each.max(dim=1) for each in self.cnn.matches(spellings)]
        scores, starts = (torch.cat(part, dim=1).cpu().numpy() for part in zip(*tops, strict=True))
        return self.cnn(spellings).cpu().numpy(), scores, starts


def one_word(text: str) -> str:
    words = split_words(check_text(text, "word"))
    if len(words) != 1:
        raise TextError(f"{quoted(text)} is {len(words)} words to ELMo: type just one.")
    if len(words[0].encode()) > LONGEST_WORD:
        raise TextError(f"ELMo reads {LONGEST_WORD} bytes of a word: type a shorter one.")
    return words[0]
