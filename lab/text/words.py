"""Words and their character offsets. They depend on the text alone, never on a model."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate, pairwise

Span = tuple[int, int]
SOFT_HYPHEN = "\u00ad"  # it marks where a word may be broken, and is no part of the word

# Each character is first replaced by a letter for its class, so that one pattern serves all
# scripts: w letter or digit, m combining mark, h ideograph, q apostrophe, j zero-width joiner,
# f half of a flag, s any other symbol, and a space for what is not seen.
_WORD = re.compile(r"(?<=[wm])qw[wm]*|w(?:[wm]|j(?=[wm]))*|ff|[hqfs]m*(?:jsm*)*")
_CLITICS = ("'s", "'re", "'ve", "'ll", "'d", "'m")


class _CharacterClasses(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _character_class(chr(code))
        return self[code]


def _character_class(character: str) -> str:
    category, code = unicodedata.category(character), ord(character)
    is_emoji_modifier = 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F
    if character in "'’":
        return "q"
    if character in "\u200c\u200d":
        return "j"
    if category[0] == "M" or is_emoji_modifier or character == SOFT_HYPHEN:
        return "m"
    if 0x1F1E6 <= code <= 0x1F1FF:
        return "f"
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return " "
    if category[0] in "LN":
        return "h" if unicodedata.name(character, "").startswith("CJK") else "w"
    return "s"


_CLASSES = _CharacterClasses()


def word_spans(text: str) -> list[Span]:
    """Where each word starts and ends. A punctuation mark, an emoji and "'s" count as words."""
    return [match.span() for match in _WORD.finditer(text.translate(_CLASSES))]


def split_words(text: str) -> list[str]:
    return [text[start:end] for start, end in word_spans(text)]


def words_to_tag(text: str) -> list[str]:
    """As in tagged corpora, "'s" is a word, but "O'Neil" and "o'clock" stay whole."""
    words: list[str] = []
    for word in split_words(text):
        folded = fold(word)
        if words and folded[0] == "'" and folded[1:2].isalnum() and folded not in _CLITICS:
            words[-1] += word
        else:
            words.append(word)
    return words


def join_words(words: Sequence[str]) -> tuple[str, list[Span]]:
    """A data set's own words, which need not be ours, as one text and their spans in it."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return " ".join(words), [(start, after - 1) for start, after in pairwise(starts)]


def fold(word: str) -> str:
    """The form in which words are compared: one letter case, one way of writing an accent."""
    return unicodedata.normalize("NFC", word.casefold().replace(SOFT_HYPHEN, "")).replace("’", "'")


def find_word(text: str, word: str) -> list[Span]:
    """Every whole-word match, in any letter case. `word` may be a phrase, such as "ice cream"."""
    spans = word_spans(text)
    words = [fold(text[start:end]) for start, end in spans]
    return [(spans[run[0]][0], spans[run[-1]][1]) for run in find_runs(words, word)]


def find_runs(folded_words: list[str], word: str) -> list[range]:
    """The word positions of every match of `word` among words that are already folded."""
    wanted = [fold(part) for part in split_words(word)]
    size = len(wanted)
    if size == 0:
        return []
    alone = [fold(word.strip())]  # "'s" is one word after another, but two by itself
    runs = []
    for start in range(len(folded_words)):
        if folded_words[start : start + size] == wanted:
            runs.append(range(start, start + size))
        elif folded_words[start : start + 1] == alone:
            runs.append(range(start, start + 1))
    return runs
