"""Which heads track syntax? The test of Clark et al. 2019, on any CoNLL-U treebank.

A head "predicts" that a word depends on the other word that it attends to most. For each
relation the best head is chosen on some sentences, and its accuracy is reported on others.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lab.analysis.attention import merge
from lab.analysis.cache import Work, run_once
from lab.data.examples import Example, read_examples
from lab.data.fetching.sources import Source
from lab.errors import DataError, TextError, quoted
from lab.model import Model, require_attention
from lab.models.backbone import Request
from lab.progress import Progress, silent
from lab.storage import fingerprint
from lab.text.words import join_words
from lab.trace import Alignment, Floats

_TOKENS_PER_BATCH = 256


@dataclass(frozen=True)
class Tally:
    """What every head got right in some sentences."""

    right: dict[str, NDArray[np.int64]]  # for each relation: (reversed or not, layer, head)
    offsets: dict[str, Counter[int]]  # how far to the right each dependent's governor stands
    sentences: int
    skipped: int  # too long for the model, or with a word that its tokenizer drops


@dataclass(frozen=True)
class Finding:
    """One relation. The head and the offset were chosen without the sentences counted here."""

    relation: str
    count: int
    layer: int
    head: int
    reverse: bool  # the governor attends to the dependent: the map is read by column
    accuracy: float
    offset: int
    offset_accuracy: float  # of always answering the word that is `offset` places away
    accuracies: Floats  # of every head: (reversed or not, layer, head)


@dataclass(frozen=True)
class SyntaxHeads:
    findings: dict[str, Finding]  # the commonest relation first
    chosen_on: str
    reported_on: str
    skipped: int
    notices: tuple[str, ...]  # from reading the treebank


def syntax_heads(
    model: Model,
    source: Source = "ud-ewt",
    *,
    sentences: int | None = None,
    progress: Progress = silent,
) -> SyntaxHeads:
    """Find the head for each dependency relation.

    A source with dev and test splits chooses on dev and reports on test. Any other, or a single
    split such as "ud-ewt::dev", is cut into halves. `sentences` draws at most so many from each
    part, with a fixed seed.
    """
    require_attention(model)
    parts, notices = _two_parts(source, progress)
    tallies, names = [], []
    for doing, (name, rows) in zip(("Choosing heads", "Testing heads"), parts, strict=True):
        drawn = random.Random(0).sample(rows, min(sentences or len(rows), len(rows)))
        tallies.append(tally(model, drawn, doing=doing, progress=progress))
        share = f"{tallies[-1].sentences:,} of the" if tallies[-1].sentences < len(rows) else "the"
        names.append(f"{share} {len(rows):,} sentences of {name}")
    findings = choose_heads(*tallies)
    if not findings:
        raise DataError("The two parts of this treebank share no relation: add more sentences.")
    return SyntaxHeads(findings, names[0], names[1], sum(t.skipped for t in tallies), notices)


def choose_heads(choosing: Tally, reporting: Tally) -> dict[str, Finding]:
    """The best head and offset of one tally, with their accuracies in another."""
    findings = []
    for relation in choosing.right.keys() & reporting.right.keys():
        right, offsets = choosing.right[relation], reporting.offsets[relation]
        reverse, layer, head = map(int, np.unravel_index(right.argmax(), right.shape))
        offset = choosing.offsets[relation].most_common(1)[0][0]
        count = offsets.total()
        accuracies = (reporting.right[relation] / count).astype(np.float32)
        best = layer, head, bool(reverse), float(accuracies[reverse, layer, head])
        baseline = offset, offsets[offset] / count
        findings.append(Finding(relation, count, *best, *baseline, accuracies))
    findings.sort(key=lambda finding: (-finding.count, finding.relation))
    return {finding.relation: finding for finding in findings}


def tally(
    model: Model,
    rows: Sequence[Example],
    *,
    doing: str = "Scoring heads",
    progress: Progress = silent,
) -> Tally:
    """Score every head on rows that have `words`, `heads` and `relations`. It is kept on disk."""
    aligned = []
    for row in rows:
        progress("Tokenizing the treebank", None)
        if found := _align(model, row.words):
            aligned.append((row, *found))
    aligned.sort(key=lambda entry: -len(entry[1].tokens))
    offsets: dict[str, Counter[int]] = {}
    for row, _, _ in aligned:
        for word, (governor, relation) in enumerate(zip(row.heads, row.relations, strict=True), 1):
            if governor:
                offsets.setdefault(relation, Counter())[governor - word] += 1
    relations = sorted(offsets)

    def work() -> Work:
        right = np.zeros((len(relations), 2, model.backbone.layers, model.backbone.heads), np.int64)
        lengths = [len(text.tokens) for _, text, _ in aligned]
        done = 0
        while done < len(aligned):
            yield sum(lengths[:done]) / sum(lengths)
            batch = aligned[done : done + max(1, _TOKENS_PER_BATCH // lengths[done])]
            traces = model.trace([text for _, text, _ in batch], Request(attention=True))
            for (row, _, pieces), trace in zip(batch, traces, strict=True):
                assert trace.attention is not None
                guesses = guess_governors(merge(trace.attention, pieces))
                for word, governor in enumerate(row.heads):
                    if governor:
                        hits = guesses[..., word] == governor - 1
                        right[relations.index(row.relations[word])] += hits
            done += len(batch)
        return {"right": right}

    content = fingerprint([(row.words, row.heads, row.relations) for row, _, _ in aligned])
    right = run_once(("syntax", model.fingerprint, content), work, doing, progress)["right"]
    by_relation = dict(zip(relations, right, strict=True))
    return Tally(by_relation, offsets, len(aligned), len(rows) - len(aligned))


def guess_governors(attention: Floats) -> NDArray[np.int64]:
    """From a map among words to each word's guess: (reversed or not, layer, head, word).
    It is -1 where the causal mask leaves a word no other to choose."""
    others = attention * ~np.eye(attention.shape[-1], dtype=bool)
    both = np.stack([others, others.swapaxes(-1, -2)])
    return np.where(both.max(axis=-1) > 0, both.argmax(axis=-1), -1)


def _align(model: Model, words: Sequence[str]) -> tuple[Alignment, list[list[int]]] | None:
    """The treebank's own words, which are not always ours, and the tokens of each."""
    joined, spans = join_words(words)
    try:
        text = model.align(joined)
    except TextError:
        return None
    pieces = [
        sorted({token for position in text.words_at(*span) for token in text.pieces[position]})
        for span in spans
    ]
    return (text, pieces) if all(pieces) else None


def _two_parts(
    source: Source, progress: Progress
) -> tuple[list[tuple[str, list[Example]]], tuple[str, ...]]:
    from lab.data.fetching.catalogue import data_sets

    named = data_sets().get(source) if isinstance(source, str) else None
    if named and {"dev", "test"} <= set(named.splits):
        read = [read_examples(source, split=split, progress=progress) for split in ("dev", "test")]
    else:
        read = [read_examples(source, progress=progress)]
    notices = [notice for part in read for notice in part.notices]
    parts = []
    for part in read:
        rows = [row for row in part if row.heads]
        if len(rows) < 2:
            raise DataError(
                f"{quoted(part.name)} has fewer than two sentences with dependencies: "
                "choose ud-ewt, or a CoNLL-U file whose HEAD and DEPREL columns are filled."
            )
        if len(rows) < len(part):
            notices.append(f"{len(part) - len(rows):,} sentences have no dependencies.")
        parts.append((part.name, rows))
    if len(parts) == 1:
        (name, rows), half = parts[0], len(parts[0][1]) // 2
        parts = [(f"{name}, first half", rows[:half]), (f"{name}, second half", rows[half:])]
    return parts, tuple(notices)
