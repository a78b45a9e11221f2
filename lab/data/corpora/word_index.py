"""A corpus as sentences and word numbers on disk, so that any word is found by one array scan."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from lab.array_folders import ArrayWriter, cached_arrays
from lab.data.corpora.uses import TaggedSentence, Use
from lab.progress import Progress
from lab.storage import cache_entry, fingerprint
from lab.text.words import fold, split_words

FORMAT = 1
_DECODING = 2  # raise it when the same bytes give other letters; runs keep the corpus's fingerprint
_TYPES = {
    "text": "u1",  # every sentence, in UTF-8
    "text_starts": "<i8",
    "words": "<u4",  # the number of each folded word, with 0 after each sentence
    "word_starts": "<i8",
    "vocabulary": "u1",  # line n is word n; lemmas and the names of senses are there too
    "tags": "<i4",  # for each sense-tagged word: sentence, start, end, lemma, form, sense
}
_SCAN = 1 << 23
_LEMMA, _FORM = 3, 4

_Sentences = Callable[[Progress], Iterator[TaggedSentence]]


class WordIndex:
    def __init__(self, arrays: dict[str, NDArray[np.integer]]) -> None:
        self._arrays = arrays
        self._vocabulary = arrays["vocabulary"].tobytes()
        self._tags = arrays["tags"].reshape(-1, 6)

    def __len__(self) -> int:
        return len(self._arrays["text_starts"]) - 1

    def sentence(self, number: int) -> str:
        start, end = self._arrays["text_starts"][number : number + 2]
        return self._arrays["text"][start:end].tobytes().decode()

    def _number(self, word: str) -> int | None:
        line = f"\n{word}\n".encode(errors="replace")
        found = -1 if "\n" in word else self._vocabulary.find(line)
        return None if found < 0 else self._vocabulary.count(b"\n", 0, found + 1)

    def runs(self, words: list[str], progress: Progress) -> NDArray[np.int64]:
        """Every position, counted over the whole corpus, at which these folded words follow."""
        numbers, stream = list(map(self._number, words)), self._arrays["words"]
        found = [np.empty(0, np.int64)]
        if words and None not in numbers:
            for start in range(0, len(stream), _SCAN):
                progress("Searching", start / len(stream))
                hits = start + np.flatnonzero(stream[start : start + _SCAN] == numbers[0])
                for step, number in enumerate(numbers[1:], 1):  # the last 0 ends every run
                    hits = hits[stream[hits + step] == number]
                found.append(hits)
        return np.concatenate(found)

    def place(self, position: int) -> tuple[int, int]:
        """The sentence of a position, and the word within it."""
        starts = self._arrays["word_starts"]
        sentence = int(np.searchsorted(starts, position, side="right")) - 1
        return sentence, position - int(starts[sentence])

    def tags_of(self, folded: str) -> NDArray[np.int64]:
        """The tags whose word has this lemma or this form."""
        number = self._number(folded)
        return np.flatnonzero((self._tags[:, _LEMMA] == number) | (self._tags[:, _FORM] == number))

    def tagged(self, chosen: Iterable[int] | None = None) -> Iterator[tuple[str, Use]]:
        names = self._vocabulary.decode().split("\n")
        current, text = -1, ""
        tags = self._tags if chosen is None else self._tags[list(chosen)]
        for sentence, start, end, lemma, _, sense in tags.tolist():
            if sentence != current:
                current, text = sentence, self.sentence(sentence)
            yield names[lemma], Use(text, start, end, names[sense])


def open_index(name: str, key: str, read: _Sentences, progress: Progress) -> WordIndex:
    """The index of the corpus with the fingerprint `key`, which is `read` only if it has none."""
    folder = cache_entry("word-index", fingerprint(_DECODING, key))
    return WordIndex(
        cached_arrays(folder, FORMAT, _TYPES, partial(_fill, name, read, progress)).arrays
    )


class _Vocabulary(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = len(self) + 1
        return self[word]


class _Chunks(dict[str, list[int]]):
    """The word numbers of what stands between spaces. No word spans a space, so they add up."""

    def __init__(self, vocabulary: _Vocabulary) -> None:
        self.vocabulary = vocabulary

    def __missing__(self, chunk: str) -> list[int]:
        if len(self) > 200_000:
            self.clear()
        self[chunk] = [self.vocabulary[fold(word)] for word in split_words(chunk)]
        return self[chunk]


def _fill(name: str, read: _Sentences, progress: Progress, out: ArrayWriter) -> None:
    latest: float | None = None

    def report(doing: str, share: float | None) -> None:
        nonlocal latest
        latest = share
        progress(f"Indexing {name}", share)

    vocabulary = _Vocabulary()
    chunks = _Chunks(vocabulary)
    sentences = _writing_tags(read(report), vocabulary, out)
    out.append("text_starts", [0])
    out.append("word_starts", [0])
    while batch := list(islice(sentences, 1000)):
        report("", latest)
        texts = [sentence.encode() for sentence in batch]
        words = [[*chain.from_iterable(map(chunks.__getitem__, s.split())), 0] for s in batch]
        out.append_ends("text_starts", out.sizes["text"], list(map(len, texts)))
        out.append_ends("word_starts", out.sizes["words"], list(map(len, words)))
        out.append_bytes("text", b"".join(texts))
        out.append("words", list(chain.from_iterable(words)))
    out.append_bytes("vocabulary", "\n".join(["", *vocabulary, ""]).encode())


def _writing_tags(
    sentences: Iterator[TaggedSentence], vocabulary: _Vocabulary, out: ArrayWriter
) -> Iterator[str]:
    """The text of each sentence. Its sense tags, if it has any, are written on the way."""
    for number, (text, tags) in enumerate(sentences):
        for lemma, use in tags:
            names = fold(lemma), fold(use.word), str(use.sense)
            out.append("tags", [number, use.start, use.end, *map(vocabulary.__getitem__, names)])
        yield text
