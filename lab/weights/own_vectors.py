"""`lab.from_vectors`: a word list and a matrix, as a model."""

import uuid
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from lab.errors import ModelError, quoted
from lab.model import Model, Origin
from lab.models.static import Static
from lab.plugins import shown
from lab.text.tokenizer import WordTokenizer


def from_vectors(words: Iterable[str], vectors: Any, name: str = "your vectors") -> Model:
    """Make a static model of your own word vectors, for the views and for fine-tuning.

    ```python
    import lab

    model = lab.from_vectors(["cat", "dog", "car"], [[1, 0.1], [0.9, 0.2], [0, 1]])
    print(model.read("A cat.").vector("cat"))
    ```

    `vectors` has one row for each word, and is a NumPy array, a torch tensor or nested lists. It
    is copied. Put the commonest words first, as a file of vectors does. `name` is what views show.
    """
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else []
    if not listed or not all(isinstance(word, str) and word.strip() for word in listed):
        raise ModelError(f"The words are {shown(words)}: give a list of texts, none of them empty.")
    [(commonest, count)] = Counter(listed).most_common(1)
    if count > 1:
        raise ModelError(f"{quoted(commonest)} is in the list {count} times: give each word once.")
    table = _as_table(vectors)
    if table is None or len(table) != len(listed):
        raise ModelError(
            f"The vectors are {shown(vectors)}: give a matrix of numbers, "
            f"with one row for each of the {len(listed):,} words."
        )
    if len(faulty := (~table.isfinite()).any(dim=1).nonzero()):
        word = listed[int(faulty[0])]
        raise ModelError(f"The vector of {quoted(word)} holds NaN or infinity: mend its row.")
    table = torch.cat([table, torch.zeros(1, table.shape[1])])  # "<unk>"
    tokenizer = WordTokenizer([str(word) for word in listed])
    return Model(Static(table), tokenizer, {}, Origin(str(name), uuid.uuid4().hex))


def _as_table(vectors: Any) -> torch.Tensor | None:
    try:
        values = vectors.detach().float().cpu() if torch.is_tensor(vectors) else vectors
        table = torch.from_numpy(np.asarray(values, dtype=np.float32).copy())
    except (TypeError, ValueError, RuntimeError):
        return None
    return table if table.ndim == 2 and table.shape[1] else None
