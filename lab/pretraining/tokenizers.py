"""Learning a vocabulary from a corpus: whole words, WordPiece or byte-pair encoding."""

import json
import string
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from lab.data.corpus import Corpus
from lab.progress import Progress, silent
from lab.text.tokenizer import PieceTokenizer
from lab.text.words import SOFT_HYPHEN
from lab.training.objective import TrainingError

WORD_ROLES = {"pad": "<pad>", "unk": "<unk>", "bos": "<s>", "eos": "</s>"}
BERT_ROLES = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
GPT_ROLES = {"unk": "<unk>"}
_LONGEST_WORD = 100  # characters; WordPiece gives up on a longer one

# The words of lab.text.words, for the `tokenizers` library. Only flags and joined emoji differ.
_LETTER = r"[\p{L}\p{N}&&[^\p{Han}]]"
_REST = rf"(?:{_LETTER}|\p{{M}})*"
_SYMBOL = r"[^\s\p{Z}\p{Cc}\p{Cf}]\p{M}*"
_WORD = rf"(?<={_LETTER}|\p{{M}})['’]{_LETTER}{_REST}|{_LETTER}{_REST}|{_SYMBOL}"


def word_tokenizer(words: list[str], *, lower: bool = True) -> PieceTokenizer:
    """One token for each word. Ids 0 to 3 are WORD_ROLES, and `encode` adds none of them."""
    tokens = dict.fromkeys([*WORD_ROLES.values(), *words])
    ids = {token: number for number, token in enumerate(tokens)}
    backend = Tokenizer(models.WordLevel(ids, WORD_ROLES["unk"]))
    forms = [normalizers.Replace(SOFT_HYPHEN, ""), normalizers.NFC(), normalizers.Replace("’", "'")]
    backend.normalizer = normalizers.Sequence([*forms, normalizers.Lowercase()] if lower else forms)
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
    return PieceTokenizer(backend, WORD_ROLES)


def train_words(
    corpus: Corpus,
    size: int,
    *,
    min_count: int = 1,
    lower: bool = True,
    progress: Progress = silent,
) -> PieceTokenizer:
    """The commonest words, in falling order of count. `size` includes the four special ones."""
    if size <= len(WORD_ROLES):
        raise TrainingError(f"A vocabulary of {size} has no room for words: give 5 or more.")
    counts = count_words(corpus, word_tokenizer([], lower=lower).backend, progress)
    ranked = sorted(counts, key=lambda word: (-counts[word], word))[: size - len(WORD_ROLES)]
    if not (words := [word for word in ranked if counts[word] >= min_count]):
        raise TrainingError(
            f"No word occurs {min_count} times in the corpus: lower min_count, or give more text."
        )
    return word_tokenizer(words, lower=lower)


def train_wordpiece(
    corpus: Corpus, size: int, *, lower: bool = True, progress: Progress = silent
) -> PieceTokenizer:
    """BERT's pieces. Google's trainer was never released: as in the `tokenizers` library, the
    vocabulary comes from merging the commonest pairs, and is then matched longest first."""
    backend, specials = _splitting(lower), list(BERT_ROLES.values())
    ids, _ = _learn_merges(count_words(corpus, backend, progress), size, specials, "##", "")
    backend.model = models.WordPiece(ids, unk_token=BERT_ROLES["unk"])
    backend.decoder = decoders.WordPiece()
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [(t, ids[t]) for t in ("[CLS]", "[SEP]")]
    )
    backend.add_special_tokens(specials)
    return PieceTokenizer(backend, BERT_ROLES)


def train_bpe(
    corpus: Corpus, size: int, *, lower: bool = True, progress: Progress = silent
) -> PieceTokenizer:
    """GPT-1's byte-pair encoding: merges of characters within words, which end in "</w>"."""
    backend, specials = _splitting(lower), list(GPT_ROLES.values())
    ids, merges = _learn_merges(count_words(corpus, backend, progress), size, specials, "", "</w>")
    backend.model = models.BPE(ids, merges, unk_token=GPT_ROLES["unk"], end_of_word_suffix="</w>")
    backend.decoder = decoders.BPEDecoder("</w>")
    backend.add_special_tokens(specials)
    return PieceTokenizer(backend, GPT_ROLES)


def _splitting(lower: bool) -> Tokenizer:
    backend = Tokenizer(models.BPE())
    backend.normalizer = normalizers.BertNormalizer(lowercase=lower)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return backend


def _learn_merges(
    counts: Counter[str], size: int, specials: list[str], prefix: str, suffix: str
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """The library numbers single characters in a random order, and breaks ties between merges
    by those numbers. Handing it the characters first makes the result the same every time."""
    letters = _alphabet(counts, (size - len(specials)) // 2)
    marked = [prefix + letter + suffix for letter in letters]
    known = set(letters)

    def text() -> Iterator[str]:
        for word, count in counts.items():
            if len(word) <= _LONGEST_WORD and known.issuperset(word):
                for done in range(0, count, 10_000):
                    yield f"{word} " * min(10_000, count - done)

    marks: Any = {"continuing_subword_prefix": prefix} if prefix else {"end_of_word_suffix": suffix}
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    most = min(size, len(specials) + 2 * len(letters) + sum(map(len, counts)))
    first = specials + letters + marked
    trainer = trainers.BpeTrainer(
        vocab_size=most, special_tokens=first, show_progress=False, **marks
    )
    learner.train_from_iterator(text(), trainer)
    learned = json.loads(learner.to_str())["model"]
    return learned["vocab"], [(left, right) for left, right in learned["merges"]]


def _alphabet(counts: Counter[str], room: int) -> list[str]:
    """The commonest characters. Letters, digits and punctuation that the corpus lacks are added
    if there is room to spare, so that a small model can still read a new sentence."""
    letters: Counter[str] = Counter()
    for word, count in counts.items():
        for letter in word:
            letters[letter] += count
    if room < 1 or not letters:
        raise TrainingError("No piece could be learned: raise vocabulary, or give more text.")
    usual = {*letters, *string.ascii_lowercase, *string.digits, *string.punctuation}
    chosen = usual if len(usual) <= room // 2 else letters
    return sorted(sorted(chosen, key=lambda letter: (-letters[letter], letter))[:room])


def count_words(corpus: Corpus, backend: Tokenizer, progress: Progress = silent) -> Counter[str]:
    """The words as this tokenizer normalises and splits them. None may span a space."""
    chunks: Counter[str] = Counter()
    sentences = corpus.sentences(lambda _, share: progress("Counting words", share))
    while some := list(islice(sentences, 1000)):
        chunks.update(" ".join(some).split(" "))
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():  # each distinct one is split only once
        normal = backend.normalizer.normalize_str(chunk)
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(normal):
            counts[word] += count
    return counts
