"""A corpus as token ids on disk. It is tokenized once, and memory stays flat as it grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lab.array_folders import ArrayWriter, cached_arrays
from lab.data.corpus import Corpus
from lab.progress import Progress, silent
from lab.storage import cache_entry, fingerprint

if TYPE_CHECKING:
    from tokenizers import Tokenizer

FORMAT = 1
_BATCH = 1000  # sentences


@dataclass(frozen=True, eq=False)
class TokenCache:
    """A corpus as read-only, memory-mapped arrays. There are no special tokens in `ids`."""

    folder: Path
    fingerprint: str  # of the corpus and the tokenizer together
    ids: NDArray[np.unsignedinteger[Any]]
    sentence_starts: NDArray[np.int64]  # in `ids`; one more than there are sentences
    document_starts: NDArray[np.int64]  # in sentences; one more than there are documents
    notices: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_starts) - 1

    @property
    def document_count(self) -> int:
        return len(self.document_starts) - 1

    def sentence(self, number: int) -> NDArray[np.unsignedinteger[Any]]:
        """Return the ids of one sentence, counted from 0 over the whole corpus."""
        number = range(self.sentence_count)[number]
        return self.ids[self.sentence_starts[number] : self.sentence_starts[number + 1]]

    def document(self, number: int) -> NDArray[np.unsignedinteger[Any]]:
        """Return the ids of one document, counted from 0."""
        number = range(self.document_count)[number]
        start, end = self.sentence_starts[self.document_starts[number : number + 2]]
        return self.ids[start:end]


def tokenize_corpus(
    corpus: Corpus, tokenizer: "Tokenizer", *, progress: Progress = silent
) -> TokenCache:
    """Return a corpus as the ids of a `tokenizers.Tokenizer`, such as `model.tokenizer.backend`.

    The ids are written to the cache folder once for each corpus and tokenizer, and are then mapped
    into memory, so the memory used stays flat as the corpus grows. The result's `ids` are one
    array, without special tokens, padding or truncation; `sentence(n)` and `document(n)` give its
    parts. The tokenizer's own settings are not changed.
    """
    whole = type(tokenizer).from_str(tokenizer.to_str())  # the caller's keeps its settings
    whole.no_truncation()
    whole.no_padding()
    whole.encode_special_tokens = True  # "[SEP]" in a text is text
    key = fingerprint(corpus.fingerprint, whole.to_str())
    largest = max(whole.get_vocab().values(), default=0)
    types = {"ids": "<u2" if largest < 2**16 else "<u4", "sentences": "<i8", "documents": "<i8"}
    fill = partial(_tokenize, corpus, whole, progress)
    stored = cached_arrays(cache_entry("tokens", key), FORMAT, types, fill)
    ids, sentences, documents = (stored.arrays[name] for name in types)
    return TokenCache(stored.folder, key, ids, sentences, documents, stored.notices)


def _tokenize(corpus: Corpus, tokenizer: "Tokenizer", progress: Progress, out: ArrayWriter) -> None:
    def report(doing: str, share: float | None) -> None:
        progress(f"Tokenizing {corpus.name}", share)

    # Byte-level tokenizers keep the space before a word in its token. Where that space counts,
    # sentences get theirs back, so that a document's ids spell the document.
    first, second, both = (
        tokenizer.encode(text, add_special_tokens=False).ids for text in ("a.", "a", "a. a")
    )
    space = "" if first + second == both else " "
    out.append("sentences", [0])
    out.append("documents", [0])
    for batch in _batches(corpus.documents(report), space, out):
        encodings = tokenizer.encode_batch_fast(batch, add_special_tokens=False)
        ids = [encoding.ids for encoding in encodings]
        out.append_ends("sentences", out.sizes["ids"], list(map(len, ids)))
        out.append("ids", list(chain.from_iterable(ids)))
    out.notices = corpus.notices


def _batches(documents: Iterator[list[str]], space: str, out: ArrayWriter) -> Iterator[list[str]]:
    batch: list[str] = []
    count = 0
    for document in documents:
        for number, sentence in enumerate(document):
            batch.append(space + sentence if number else sentence)
            if len(batch) == _BATCH:
                yield batch
                batch = []
        count += len(document)
        out.append("documents", [count])
    yield batch
