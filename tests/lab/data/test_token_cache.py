from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from lab.array_folders import read_arrays
from lab.data import token_cache
from lab.data.corpus import open_corpus
from lab.data.token_cache import tokenize_corpus
from lab.progress import Stopped

WORDS = {"[UNK]": 0, "[SEP]": 1, "the": 2, "sea": 3, ".": 4, "See": 5}


def word_tokenizer(words=WORDS):
    tokenizer = Tokenizer(models.WordLevel(words, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["[SEP]"])
    tokenizer.post_processor = processors.TemplateProcessing("$A [SEP]", None, [("[SEP]", 1)])
    return tokenizer


@pytest.fixture
def corpus(home):
    return open_corpus(["Sail. See the sea.", "the [SEP] sea"])


def test_boundaries_are_kept_and_nothing_is_added_or_cut(corpus, monkeypatch):
    monkeypatch.setattr(token_cache, "_BATCH", 2)
    tokenizer = word_tokenizer()
    tokenizer.enable_truncation(3)
    tokenizer.enable_padding(length=9)
    cache = tokenize_corpus(corpus, tokenizer)
    assert (len(cache), cache.sentence_count, cache.document_count) == (11, 3, 2)
    assert cache.sentence(1).tolist() == [5, 2, 3, 4]
    assert cache.document(-1).tolist() == [2, 0, 0, 0, 3]
    assert isinstance(cache.ids.base, np.memmap)
    assert tokenizer.truncation["max_length"] == 3
    stored = read_arrays(Path(__file__).with_name("tokens-1"), token_cache.FORMAT).arrays
    assert stored["ids"].tolist() == cache.ids.tolist()
    assert stored["sentences"].tolist() == cache.sentence_starts.tolist() == [0, 2, 6, 11]
    assert stored["documents"].tolist() == cache.document_starts.tolist() == [0, 2, 3]


def test_byte_level_ids_spell_each_document():
    corpus = open_corpus("demo-corpus")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=300, show_progress=False)
    tokenizer.train_from_iterator(corpus.sentences(), trainer)
    cache = tokenize_corpus(corpus, tokenizer)
    for number, document in enumerate(corpus.documents()):
        assert cache.document(number).tolist() == tokenizer.encode(" ".join(document)).ids


def test_it_is_tokenized_once_for_each_tokenizer(corpus):
    first = tokenize_corpus(corpus, word_tokenizer())
    assert tokenize_corpus(replace(corpus, documents_with=None), word_tokenizer()).ids[2] == 5
    large = tokenize_corpus(corpus, word_tokenizer(WORDS | {"See": 70_000}))
    assert (large.ids[2], first.ids.dtype) == (70_000, np.uint16)


def test_another_format_is_made_again(corpus):
    folder = tokenize_corpus(corpus, word_tokenizer()).folder
    (folder / "contents.json").write_text('{"format": 99}')
    assert len(tokenize_corpus(corpus, word_tokenizer())) == 11


def test_stopping_leaves_no_cache(corpus, home):
    def stop(doing, share):
        raise Stopped

    with pytest.raises(Stopped):
        tokenize_corpus(corpus, word_tokenizer(), progress=stop)
    assert list((home / "cache" / "tokens").iterdir()) == []


def test_whichever_cache_file_is_cut_short_the_corpus_is_the_same(write, home):
    path = write("a.txt", "One two three. Two three.\n" * 40)
    words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))

    def read():
        corpus = open_corpus(path)
        return corpus.fingerprint, tokenize_corpus(corpus, words).sentence_starts.tolist()

    whole = read()
    for file in [each for each in home.rglob("*") if each.is_file()]:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        assert read() == whole
