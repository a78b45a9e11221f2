"""Our word2vec against gensim's: the same words, vocabulary, settings, threads and epochs.

gensim reads a tokenized file (`corpus_file`), which is its fastest way, in the order of our first
epoch. Neither clock includes learning the vocabulary. Both sides' tables are scored by one piece of
code, on the same held-out examples.

    python -m tests.benchmarks.bench_train_word2vec litbank 1    # another corpus, and its epochs
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.benchmarks.training import THREADS, WARM_UP, Side, alone, compare, peak_mb, public_text

NAMES = ["train_word2vec_skip_gram", "train_word2vec_cbow"]
RATES = {"skip-gram": 0.025, "cbow": 0.05}
SHAPE = {"width": 100, "window": 5, "negatives": 5, "subsample": 1e-3, "min_count": 5}  # gensim's


def prepare(corpus, **options):
    from lab.pretraining.run import Pretraining

    often = {"evaluate_every": 10**9, "held_out_tokens": 1}
    return Pretraining("word2vec", corpus, size="mini", device="cpu", **SHAPE | often | options)


def ours(corpus, architecture, steps, folder):
    import lab.pretraining.run
    import lab.pretraining.word2vec_kernel  # noqa: F401
    from lab.training.events import Stepped

    imported = peak_mb()
    rate = RATES[architecture]
    run = prepare(corpus, architecture=architecture, rate=rate, steps=steps, threads=THREADS)
    marks = [
        (event.tokens, event.seconds, time.process_time())
        for event in run.events()
        if isinstance(event, Stepped) and event.step >= WARM_UP
    ]
    tokens, seconds, cpu_seconds = (b - a for a, b in zip(marks[0], marks[-1], strict=True))
    inputs, outputs = (table.detach().numpy() for table in run.objective.tables)
    rows = np.arange(len(inputs))
    np.savez(folder / "ours.npz", rows=rows, inputs=inputs, outputs=outputs, imported=imported)
    return Side(tokens, seconds, 0.0, cpu_seconds)


def baseline(architecture, epochs, folder):
    from gensim.models import Word2Vec
    from gensim.utils import RULE_DISCARD, RULE_KEEP

    imported = peak_mb()
    model = Word2Vec(
        sg=architecture == "skip-gram",
        alpha=RATES[architecture],
        min_alpha=RATES[architecture] * 1e-4,
        vector_size=SHAPE["width"],
        window=SHAPE["window"],
        negative=SHAPE["negatives"],
        sample=SHAPE["subsample"],
        workers=THREADS,
    )
    file = str(folder / "text.txt")
    model.build_vocab(
        corpus_file=file, trim_rule=lambda word, *_: RULE_DISCARD if word == "<unk>" else RULE_KEEP
    )
    start, cpu_start = time.perf_counter(), time.process_time()
    model.train(corpus_file=file, total_words=model.corpus_total_words, epochs=epochs)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    ids = json.loads((folder / "ids.json").read_text())
    rows = [ids[word] for word in model.wv.index_to_key]
    tables = {"inputs": model.wv.vectors, "outputs": model.syn1neg}
    np.savez(folder / "baseline.npz", rows=rows, **tables, imported=imported)
    return Side(epochs * model.corpus_total_words, seconds, 0.0, cpu_seconds)


def write_text(run, folder):
    from lab.pretraining.word2vec_sampling import PASSAGE

    sampler, tokenizer = run.objective.sampler, run.model.tokenizer
    words = np.array([tokenizer.token(number) for number in range(len(tokenizer))], dtype=object)
    starts, turn = sampler.sentence_starts, np.argsort(sampler.order(np.arange(sampler.passages)))
    filled = np.flatnonzero(np.diff(starts))
    with (folder / "text.txt").open("w", encoding="utf-8") as file:
        for sentence in filled[np.argsort(turn[starts[filled] // PASSAGE], kind="stable")]:
            print(*words[sampler.ids[starts[sentence] : starts[sentence + 1]]], file=file)
    (folder / "ids.json").write_text(json.dumps(tokenizer.backend.get_vocab()))


def judge(run, file, is_public):
    """The held-out loss of the tables in a file, and their scores on the public sets."""
    import torch

    from lab.analysis.word_scores import analogy_score, similarity_score

    found, objective = np.load(file), run.objective
    for table, name in zip(objective.tables, ("inputs", "outputs"), strict=True):
        table.detach().zero_().numpy()[found["rows"]] = found[name]
    total = count = 0
    with torch.no_grad():
        for piece in objective.held_out(16):
            total += objective(piece.tensors, {})[0]["word"].item()
            count += piece.counts["word"]
    scores = {"held_out_loss": total / count, "imports_mb": float(found["imported"])}
    if is_public:
        scores["wordsim353"] = similarity_score(run.model).spearman
        scores["analogies"] = analogy_score(run.model).accuracy
    return scores


def race(corpus, architecture, epochs, folder):
    run = prepare(corpus, architecture=architecture)
    write_text(run, folder)
    objective = run.objective
    steps = max(WARM_UP + 2, round(epochs * objective.sampler.passages / objective.rows))
    sides = {
        "ours": alone(ours, corpus, architecture, steps, folder),
        "baseline": alone(baseline, architecture, epochs, folder),
    }
    scores = {side: judge(run, folder / f"{side}.npz", corpus != "demo-corpus") for side in sides}
    batch = objective.draw(0, range(objective.rows))
    flops = 6 * SHAPE["width"] * (1 + SHAPE["negatives"]) * batch.counts["word"] / batch.tokens
    both = (replace(sides[side], quality=scores[side].pop("held_out_loss")) for side in sides)
    more = {name: {side: round(scores[side][name], 3) for side in sides} for name in scores["ours"]}
    return compare(*both, flops, corpus, unit="words/s") | more | {"epochs": epochs}


def measure(corpus="movie-reviews", epochs=5, toy=False):
    corpus = "demo-corpus" if toy else public_text(corpus)
    epochs = (50 if toy else 500) if corpus == "demo-corpus" else int(epochs)
    with tempfile.TemporaryDirectory() as folder:
        results = [race(corpus, architecture, epochs, Path(folder)) for architecture in RATES]
    return dict(zip(NAMES, results, strict=True))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]), indent=2))
