"""What a linear classifier can read from a frozen model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from lab.analysis.occurrences import fits
from lab.data.rows import Example
from lab.errors import TextError
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.words import Span, join_words
from lab.trace import Floats, Trace

_STRENGTHS = (0.001, 0.01, 0.1, 1.0, 10.0)  # the inverse of the L2 penalty


def text_features(model: Model, rows: Sequence[Example]) -> Floats:
    """(row, layers * width): each layer's mean over the tokens, side by side."""
    traces = model.read_many([row.text for row in rows])
    means = {index: trace.states.mean(axis=1).ravel() for index, trace in traces}
    return np.stack([means[index] for index in range(len(rows))])


def probe_accuracy(model: Model, train: Sequence[Example], test: Sequence[Example]) -> float:
    """Of logistic regression, whose penalty is chosen by cross-validation on `train`."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    search: Any = GridSearchCV(steps, {"logisticregression__C": _STRENGTHS}, cv=5)
    search.fit(text_features(model, train), [row.label for row in train])
    return float(search.score(text_features(model, test), [row.label for row in test]))


def word_features(model: Model, rows: Sequence[Example], progress: Progress = silent) -> Floats:
    """(word, layers * width), for the rows' own `words` in order."""
    found: dict[int, list[Floats]] = {}
    joined = [join_words(part) for row in rows for part in _parts_that_fit(model, row.words)]
    for index, trace in model.read_many([text for text, _ in joined]):
        progress("Reading the sentences", len(found) / len(joined))
        _, spans = joined[index]
        found[index] = [_vector_at(trace, span).ravel() for span in spans]
    return np.stack([vector for index in range(len(joined)) for vector in found[index]])


def _vector_at(trace: Trace, span: Span) -> Floats:
    """Zeros for a word that the tokenizer drops, such as a lone accent."""
    try:
        return trace.vector_of(trace.words_at(*span))
    except TextError:
        return np.zeros_like(trace.states[:, 0])


def _parts_that_fit(model: Model, words: Sequence[str]) -> list[Sequence[str]]:
    """A sentence beyond the model's context is read in halves, so that no word is lost. A word
    that is too long by itself, such as an address, is read from its start."""
    text = join_words(words)[0]
    if len(text) == 1 or fits(model, text):
        return [words]
    if len(words) == 1:
        return _parts_that_fit(model, [words[0][: len(words[0]) // 2]])
    middle = len(words) // 2
    return _parts_that_fit(model, words[:middle]) + _parts_that_fit(model, words[middle:])


def tagger() -> Any:
    """Logistic regression on a word's vectors. With this many words, one penalty serves."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(C=0.03, tol=1e-3, max_iter=500))


def tagging_accuracy(model: Model, train: Sequence[Example], test: Sequence[Example]) -> float:
    probe = tagger().fit(word_features(model, train), [tag for row in train for tag in row.tags])
    return float(probe.score(word_features(model, test), [tag for row in test for tag in row.tags]))


def commonest_tag_accuracy(train: Sequence[Example], test: Sequence[Example]) -> float:
    """Of giving each word its commonest tag, and an unseen word the commonest of all."""
    by_word: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in train:
        for word, tag in zip(row.words, row.tags, strict=True):
            by_word[word][tag] += 1
    overall = Counter(tag for row in train for tag in row.tags)
    pairs = [pair for row in test for pair in zip(row.words, row.tags, strict=True)]
    return sum(by_word.get(w, overall).most_common(1)[0][0] == t for w, t in pairs) / len(pairs)
