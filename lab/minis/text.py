"""The text that every mini is trained on: four public corpora, less all evaluation text."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from lab.data.corpus import open_corpus
from lab.data.fetching.catalogue import data_sets
from lab.data.gallery import gallery_entry, gallery_words
from lab.pretraining.tokenizers import count_words, word_tokenizer
from lab.storage import written_aside
from lab.weights.shipped import COMMON_WORDS, RARE_BELOW

CORPORA = ("litbank", "wordnet", "movie-reviews", "wikitext2-test")
EVALUATION = (
    *("semcor", "trec", "sentence-polarity", "sst5", "imdb", "ag-news-test", "cola", "mrpc"),
    *("rte", "stsb", "snli-revised", "ud-ewt", "wnut17", "gap", "xquad-en", "squad2-dev-half"),
    *("squadshifts-wiki", "codah", "copa", "lambada"),
)
SHORTEST_RUN, LONGEST_RUN = 5, 8  # words; shorter runs are shared by chance

_WORD = re.compile(r"[^\W_]+")
_MARKUP = re.compile(r" @([-,.])@ |_")  # WikiText's split numbers, and the novels' italics


class Overlap:
    """Finds the sentences that share eight words in a row with some texts, case and punctuation
    aside, and those of five to seven words that stand whole in them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs: set[int] = set()
        for text in texts:
            words = _WORD.findall(text.lower())
            for size in range(SHORTEST_RUN, LONGEST_RUN + 1):
                self._runs.update(_runs(words, size))

    def __contains__(self, sentence: str) -> bool:
        words = _WORD.findall(sentence.lower())
        size = min(len(words), LONGEST_RUN)
        return size >= SHORTEST_RUN and not self._runs.isdisjoint(_runs(words, size))


def _runs(words: list[str], size: int) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(size)), strict=False))


def without(document: Iterable[str], overlap: Overlap) -> list[list[str]]:
    """The document is cut where a sentence is taken out, so that no false neighbours arise."""
    parts = groupby(document, overlap.__contains__)
    return [list(part) for is_shared, part in parts if not is_shared]


def evaluation_texts() -> Iterator[str]:
    """The gallery, and every split of the evaluation sets but those that are only trained on."""
    for word in gallery_words():
        if entry := gallery_entry(word):
            yield from (use.text for use in entry.uses)
    for name in EVALUATION:
        for split in data_sets()[name].splits:
            if split != "train":
                yield from open_corpus(name, split=None if split == "all" else split).sentences()


def write_text(file: Path, corpora: Iterable[str] = CORPORA) -> dict[str, tuple[int, int]]:
    """A sentence a line. Gives the sentences that each corpus has, and those that were kept."""
    overlap, counts = Overlap(evaluation_texts()), {}
    with written_aside(file) as draft, draft.open("w", encoding="utf-8", newline="\n") as out:
        for name in corpora:
            read = kept = 0
            for document in open_corpus(name).documents():
                plain = [text for each in document if (text := _MARKUP.sub(r"\1", each).strip())]
                read += len(plain)
                for part in without(plain, overlap):
                    kept += len(part)
                    out.write("\n".join(part) + "\n\n")
            counts[name] = read, kept
    return counts


def write_common_words(text: Path) -> None:
    """List the words that are not rare, for `Model.rare`."""
    counts = count_words(open_corpus(text), word_tokenizer([]).backend)
    common = sorted(word for word, count in counts.items() if count >= RARE_BELOW)
    with written_aside(COMMON_WORDS) as draft:
        draft.write_text("\n".join(common) + "\n", encoding="utf-8", newline="\n")
