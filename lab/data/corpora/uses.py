"""One use of a word: the unit that the gallery, a corpus search and a typed sentence all give."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Use:
    """The word at `text[start:end]`, with its sense where that is known."""

    text: str
    start: int
    end: int
    sense: str | None = None

    @property
    def word(self) -> str:
        return self.text[self.start : self.end]


TaggedSentence = tuple[str, list[tuple[str, Use]]]
"""A sentence, with the lemma and the use of each word that has one sense."""
