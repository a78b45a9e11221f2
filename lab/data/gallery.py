"""The built-in gallery of ambiguous words. Its sentences are model-written and model-labelled."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lab.data.corpora.uses import Use
from lab.text.forms import own_forms
from lab.text.words import find_word, fold

_BUILT_IN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class Entry:
    """A word of the gallery, with a gloss for each sense and the sentences that use it."""

    word: str
    origin: str
    glosses: dict[str, str]  # by the name of the sense
    uses: tuple[Use, ...]


@cache
def gallery_words() -> tuple[str, ...]:
    """The two words with the most sentences, then the rest in alphabetical order."""
    words = sorted(file.stem for file in (_BUILT_IN / "gallery").glob("*.toml"))
    return ("play", "fan", *(word for word in words if word not in ("play", "fan")))


def gallery_entry(word: str) -> Entry | None:
    """Return the built-in sentences for an ambiguous word, or `None` if the gallery lacks it.

    The word may be in any of its forms, such as "played" for "play". The entry's `glosses` explain
    each sense by its name. Each of its `uses` has a sentence as `text`, the `start` and `end` of
    the word in it, and its `sense`. The sentences are model-written and model-labelled, as the
    entry's `origin` says. `gallery_words()` lists the words.
    """
    for form in [fold(word), *sorted(own_forms(word))]:
        if form in gallery_words():
            return _read_entry(form)
    return None


@cache
def _read_entry(word: str) -> Entry:
    stored = tomllib.loads((_BUILT_IN / "gallery" / f"{word}.toml").read_text(encoding="utf-8"))
    uses = [
        Use(text, *find_word(text, word)[0], sense["name"])
        for sense in stored["senses"]
        for text in sense["sentences"]
    ]
    glosses = {sense["name"]: sense["gloss"] for sense in stored["senses"]}
    return Entry(word, stored["origin"], glosses, tuple(uses))


@cache
def everyday_sentences() -> tuple[str, ...]:
    """Sentences on all sorts of things, which supply near-synonyms of the gallery's senses."""
    lines = (_BUILT_IN / "everyday.txt").read_text(encoding="utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("#"))


@cache
def built_in_sentences() -> tuple[str, ...]:
    gallery = [use.text for word in gallery_words() for use in _read_entry(word).uses]
    return (*gallery, *everyday_sentences())
