"""The runs of words that PMI masking hides together, counted in a corpus."""

from dataclasses import dataclass
from itertools import islice
from unicodedata import category
from weakref import WeakKeyDictionary

from lab.data.corpus import open_corpus
from lab.data.fetching.sources import Source
from lab.data.token_cache import TokenCache, tokenize_corpus
from lab.errors import ModelError
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.pieces import describe_vocabulary
from lab.text.pmi import Collocations, count_collocations
from lab.text.tokenizer import PieceTokenizer, Tokenizer

DEMO_CORPUS = "demo-corpus"
_MOST_REMEMBERED = 4  # corpora, for each tokenizer


@dataclass(frozen=True, eq=False)
class CorpusCollocations:
    corpus: str
    found: Collocations
    tokens: TokenCache

    def best(self, model: Model, length: int, count: int) -> list[tuple[str, int, float]]:
        """The text, count and score of the best collocations of `length` words. Those with
        punctuation are masked like any other, but not listed: many are split contractions."""
        found = self.found
        ranked = (
            (
                model.tokenizer.decode(self.tokens.ids[slice(*found.places[at])].tolist()).strip(),
                int(found.counts[at]),
                float(found.scores[at]),
            )
            for at in found.best(length, len(found))
        )
        return list(islice((each for each in ranked if not _has_punctuation(each[0])), count))


def _has_punctuation(text: str) -> bool:
    return any(category(character).startswith("P") for character in text)


_counted: WeakKeyDictionary[Tokenizer, dict[str, CorpusCollocations]] = WeakKeyDictionary()


def corpus_collocations(
    model: Model, source: Source = DEMO_CORPUS, *, progress: Progress = silent
) -> CorpusCollocations:
    """The PMI collocations of any corpus, in this model's tokens. The last few are remembered."""
    tokenizer = model.tokenizer
    if not isinstance(tokenizer, PieceTokenizer):
        raise ModelError(f"{model.name} has no subword tokenizer: choose a model such as BERT.")
    corpus = open_corpus(source, progress=progress)
    known = _counted.setdefault(tokenizer, {})
    if corpus.fingerprint not in known:
        tokens = tokenize_corpus(corpus, tokenizer.backend, progress=progress)
        found = count_collocations(
            tokens.ids, tokens.sentence_starts, describe_vocabulary(tokenizer), progress=progress
        )
        if len(known) >= _MOST_REMEMBERED:
            del known[next(iter(known))]
        known[corpus.fingerprint] = CorpusCollocations(corpus.name, found, tokens)
    return known[corpus.fingerprint]
